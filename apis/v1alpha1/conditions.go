package v1alpha1

// The conditions of kstatus. Reconciling and Stalled are present only while they are true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// The condition of each concern. One that is not true has a finding's code as its reason, where there is one.
const (
	ConditionClusterReady    = "ClusterReady"
	ConditionNodeRoleReady   = "NodeRoleReady"
	ConditionAccessReady     = "AccessReady"
	ConditionControllerReady = "ControllerReady"
	ConditionDiscoveryReady  = "DiscoveryReady"
	ConditionNetworkReady    = "NetworkReady"
	ConditionBootReady       = "BootReady"
	ConditionClaimsReady     = "ClaimsReady"
)

// The reasons that are not a finding's code.
const (
	// ReasonHealthy means that there is no error, no failed read and nothing to change.
	ReasonHealthy = "Healthy"
	// ReasonDrifted means that changes are pending.
	ReasonDrifted = "Drifted"
	// ReasonBroken means that there are errors, and no change that nodejoin could make.
	ReasonBroken = "Broken"
	// ReasonRepairFailed means that a write failed, or that its effect did not show.
	ReasonRepairFailed = "RepairFailed"
	// ReasonReadFailed means that nothing was found wrong, but not everything could be read.
	ReasonReadFailed = "ReadFailed"
	// ReasonNotChecked is on a concern that was not checked, because the cluster could not be.
	ReasonNotChecked = "NotChecked"
	// ReasonSuspended means that spec.suspend is set.
	ReasonSuspended = "Suspended"
	// ReasonRetryPending is on Reconciling while the operator waits to try again.
	ReasonRetryPending = "RetryPending"
)
