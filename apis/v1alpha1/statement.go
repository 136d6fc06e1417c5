package v1alpha1

// Statement is an IAM Allow statement. Unlike the names elsewhere in a policy, it may hold wildcards
// and policy variables, so the operator writes it only with `--allow-writes=custom-iam`.
type Statement struct {
	// Sid labels the statement.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[0-9A-Za-z]*$')`,message="must hold only letters and digits"
	Sid string `json:"sid,omitempty"`
	// Actions are IAM actions, such as s3:GetObject.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=128
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^[0-9A-Za-z-]+:[0-9A-Za-z*?-]+$')`,message="must be service:Action, such as s3:GetObject, with no wildcard in the service"
	Actions []string `json:"actions"`
	// Resources are ARNs, or *.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=1024
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^([*]|arn(:[!-~]*){4}:[ -~]+)$')`,message="must be an ARN or *"
	Resources []string `json:"resources"`
	// Conditions must all hold.
	// +kubebuilder:validation:MaxItems=10
	// +listType=map
	// +listMapKey=operator
	// +listMapKey=key
	Conditions []StatementCondition `json:"conditions,omitempty"`
}

// StatementCondition is one test in an IAM statement's Condition block.
type StatementCondition struct {
	// Operator is an IAM condition operator, such as StringEquals.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(Null|(ForAllValues:|ForAnyValue:)?(String(Not)?(Equals(IgnoreCase)?|Like)|(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)|Arn(Not)?(Equals|Like)|(Not)?IpAddress|Bool|BinaryEquals)(IfExists)?)$')`,message="must be an IAM condition operator, such as StringEquals or ForAnyValue:StringLike"
	Operator string `json:"operator"`
	// Key is a condition key, such as aws:RequestedRegion.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[0-9A-Za-z./-]+:[ -~]+$')`,message="must be a condition key, such as aws:RequestedRegion"
	Key string `json:"key"`
	// Values are what the key is compared with. IAM takes only Latin-1.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=1024
	// +kubebuilder:validation:items:Pattern=`^[ -ÿ]*$`
	Values []string `json:"values"`
}
