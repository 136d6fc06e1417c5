package karpenter

// These tables are every call that Karpenter makes, as read from its source at each release.
// For a new release, add its rows and raise Newest.

var (
	noStart     = Impact{Cannot: "start", Blocks: true, Restart: true}
	noLaunch    = Impact{Cannot: "launch nodes", Blocks: true}
	noTerminate = Impact{Cannot: "remove nodes", Blocks: true}
	noProfiles  = Impact{Cannot: "make instance profiles", Blocks: true}
	noValidate  = Impact{Cannot: "validate node classes", Blocks: true, Validated: true}
	noInterrupt = Impact{Cannot: "read its interruption queue", Blocks: true}

	noReap    = Impact{Cannot: "remove instances that never join"}
	noTidy    = Impact{Cannot: "delete launch templates"}
	noRelease = Impact{Cannot: "finish deleting node classes"}
	noName    = Impact{Cannot: "name instances"}
	noPrice   = Impact{Cannot: "update prices"}
	noHealth  = Impact{Cannot: "check instance health", Restart: true}
	noCopy    = Impact{Cannot: "use every kind of encrypted volume"}
	noReboot  = Impact{Cannot: "reboot unhealthy nodes"}
)

func from(major, minor, patch int) Version { return Version{major, minor, patch} }

var controllerCalls = []call{
	{actions: "ec2:DescribeInstanceTypes ec2:DescribeInstanceTypeOfferings", on: region, impact: noStart},
	{actions: "ec2:DescribeInstances ec2:DescribeLaunchTemplates ec2:DescribeSecurityGroups ec2:DescribeSubnets", on: region, impact: noLaunch},
	{actions: "ec2:DescribeSpotPriceHistory", since: from(0, 13, 0), when: readsSpotPrices, on: region, impact: noPrice},
	{actions: "pricing:GetProducts", since: from(0, 13, 0), when: readsPriceList, on: priceList, impact: noPrice},
	{actions: "ec2:DescribeImages", since: from(0, 14, 0), on: region, impact: noLaunch},
	{actions: "sqs:GetQueueUrl sqs:ReceiveMessage sqs:DeleteMessage", since: from(0, 19, 0), when: hasQueue, on: queue, impact: noInterrupt},
	{actions: "eks:DescribeCluster", since: from(0, 25, 0), when: describesCluster, on: ownCluster, impact: noStart},
	{actions: "ec2:DescribeAvailabilityZones", since: from(0, 32, 0), before: from(0, 32, 4), on: region, impact: noLaunch},
	{actions: "sqs:GetQueueUrl", since: from(0, 33, 0), before: from(1, 4, 0), when: hasQueue, on: queue, impact: noStart},
	{actions: "ec2:DescribeAvailabilityZones", since: from(0, 33, 0), before: from(0, 33, 1), on: region, impact: noLaunch},
	{actions: "iam:ListInstanceProfiles", since: from(1, 7, 0), when: sweepsProfiles, on: profileList, impact: noRelease},
	{actions: "iam:GetInstanceProfile", since: from(1, 7, 0), when: sweepsProfiles, on: profileByName, impact: noRelease},
	{actions: "ec2:DescribeInstanceStatus", since: from(1, 12, 0), on: region, impact: noHealth},
	{actions: "arc-zonal-shift:GetManagedResource", since: from(1, 12, 0), when: shiftsZones, on: zonalShift, impact: noStart},
}

// EC2 checks an instant fleet as CreateFleet and again as RunInstances, and each tagged resource as CreateTags.
var classCalls = []call{
	{actions: "ssm:GetParameter", on: imageParameters, impact: noLaunch},
	{actions: "ec2:CreateLaunchTemplate", when: makesTemplates, on: creating(ec2Template), impact: noLaunch},
	{actions: "ec2:CreateTags", when: makesTemplates, on: tagging("CreateLaunchTemplate", ec2Template), impact: noLaunch},
	{actions: "ec2:CreateFleet", on: creating(ec2Fleet, ec2Instance, ec2Volume), impact: noLaunch},
	{actions: "ec2:CreateTags", on: tagging("CreateFleet", ec2Fleet, ec2Instance, ec2Volume), impact: noLaunch},
	{actions: "ec2:RunInstances", on: creating(ec2Instance, ec2Volume, ec2Interface, ec2SpotRequest), impact: noLaunch},
	{actions: "ec2:CreateTags", on: tagging("RunInstances", ec2Instance, ec2Volume, ec2Interface, ec2SpotRequest), impact: noLaunch},
	{actions: "ec2:CreateFleet ec2:RunInstances", on: templateInUse, impact: noLaunch},
	{actions: "ec2:CreateFleet ec2:RunInstances", on: anyImage, impact: noLaunch},
	{actions: "ec2:RunInstances", on: snapshots, impact: noLaunch},
	{actions: "ec2:TerminateInstances", on: joinedInstance, impact: noTerminate},
	{actions: "ec2:TerminateInstances", when: usesNodePools, on: launchedInstance, impact: noReap},
	{actions: "ec2:DeleteLaunchTemplate", since: from(0, 6, 2), when: makesTemplates, on: ownTemplate, impact: noTidy},

	{actions: "ec2:CreateTags", since: from(0, 32, 0), when: usesNodePools, on: naming, impact: noName},
	{actions: "iam:GetInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: profileByName, impact: noProfiles},
	{actions: "iam:CreateInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: newProfile, impact: noProfiles},
	{actions: "iam:TagInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: newProfileTags, impact: noProfiles},
	{actions: "iam:GetInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: profileToRead, impact: noProfiles},
	{actions: "iam:AddRoleToInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: ownProfile, impact: noProfiles},
	{actions: "iam:RemoveRoleFromInstanceProfile iam:DeleteInstanceProfile", since: from(0, 32, 0), when: makesProfile, on: ownProfile, impact: noRelease},
	{actions: "eks:DescribeCluster", since: from(0, 35, 0), when: needsServiceCIDR, on: ownCluster, impact: noLaunch},

	{actions: "ec2:CreateLaunchTemplate", since: from(1, 3, 0), when: validates, on: poolless(creating(ec2Template)), impact: noValidate},
	{actions: "ec2:CreateTags", since: from(1, 3, 0), when: validates, on: poolless(tagging("CreateLaunchTemplate", ec2Template)), impact: noValidate},
	{actions: "ec2:CreateFleet", since: from(1, 3, 0), when: validates, on: poolless(creating(ec2Fleet, ec2Instance, ec2Volume)), impact: noValidate},
	{actions: "ec2:CreateTags", since: from(1, 3, 0), when: validates, on: poolless(tagging("CreateFleet", ec2Fleet, ec2Instance, ec2Volume)), impact: noValidate},
	{actions: "ec2:RunInstances", since: from(1, 3, 0), when: validates, on: poolless(creating(ec2Instance, ec2Volume, ec2Interface)), impact: noValidate},
	{actions: "ec2:CreateTags", since: from(1, 3, 0), when: validates, on: poolless(tagging("RunInstances", ec2Instance, ec2Volume, ec2Interface)), impact: noValidate},
	{actions: "ec2:CreateFleet ec2:RunInstances", since: from(1, 3, 0), when: validatesWithTemplate, on: poolless(templateInUse), impact: noValidate},
	{actions: "ec2:DeleteLaunchTemplate", since: from(1, 3, 0), when: validatesWithTemplate, on: poolless(ownTemplate), impact: noTidy},

	{actions: "ec2:DescribeCapacityReservations", since: from(1, 3, 0), when: reserves, on: region, impact: noLaunch},
	{actions: "ec2:CreateFleet ec2:RunInstances", since: from(1, 3, 0), when: reserves, on: reservation, impact: noLaunch},
	{actions: "ec2:DescribePlacementGroups", since: from(1, 11, 0), when: places, on: region, impact: noLaunch},
	{actions: "ec2:CreateFleet ec2:RunInstances", since: from(1, 11, 0), when: places, on: placementGroup, impact: noLaunch},
	{actions: "ec2:RebootInstances", since: from(1, 15, 0), when: reboots, on: joinedInstance, impact: noReboot},
}

var subnetCalls = []call{{actions: "ec2:CreateFleet ec2:RunInstances", on: selected("subnet", "subnet-"), impact: noLaunch}}

// Groups and snapshots are hidden from CreateFleet, which sees only the template.
var groupCalls = []call{{actions: "ec2:RunInstances", on: selected("security-group", "sg-"), impact: noLaunch}}

var keyCalls = []call{
	{actions: "kms:CreateGrant", on: keyGrant, impact: noLaunch},
	{actions: "kms:GenerateDataKeyWithoutPlaintext", on: keyUse, impact: noLaunch},
	{actions: "kms:Decrypt kms:DescribeKey kms:ReEncryptFrom kms:ReEncryptTo", on: keyUse, impact: noCopy},
}
