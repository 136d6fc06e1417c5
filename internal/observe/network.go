package observe

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (p *pass) readNetwork(ctx context.Context, _ snapshot.Cluster) snapshot.Network {
	return snapshot.Network{Subnets: read(ctx, p, changing, "subnets", func() ([]snapshot.Subnet, error) {
		pages := ec2.NewDescribeSubnetsPaginator(p.AWS.EC2, &ec2.DescribeSubnetsInput{MaxResults: aws.Int32(1000)})
		return cloud.All(ctx, pages, func(page *ec2.DescribeSubnetsOutput) []snapshot.Subnet {
			return convert(page.Subnets, func(s ec2types.Subnet) snapshot.Subnet { return snapshot.Subnet{ID: aws.ToString(s.SubnetId)} })
		})
	})}
}
