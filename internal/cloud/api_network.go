package cloud

import "github.com/aws/aws-sdk-go-v2/service/ec2"

// NetworkReader reads a VPC.
type NetworkReader interface {
	ec2.DescribeSubnetsAPIClient
	ec2.DescribeSecurityGroupsAPIClient
}
