package observe

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// noDHCPOptions is what EC2 gives as the option set of a VPC that has none.
const noDHCPOptions = "default"

func (p *pass) readDNSAttribute(ctx context.Context, vpc string, attribute ec2types.VpcAttributeName) snapshot.Read[bool] {
	return read(ctx, p, changing, string(attribute)+" "+vpc, func() (bool, error) {
		out, err := p.AWS.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &vpc, Attribute: attribute})
		if err != nil {
			return false, err
		}
		if attribute == ec2types.VpcAttributeNameEnableDnsSupport {
			return aws.ToBool(orZero(out.EnableDnsSupport).Value), nil
		}
		return aws.ToBool(orZero(out.EnableDnsHostnames).Value), nil
	})
}

func (p *pass) readDHCPOptions(ctx context.Context, vpc string) snapshot.Read[snapshot.DHCPOptions] {
	id := read(ctx, p, changing, "DHCP options of "+vpc, func() (string, error) {
		out, err := p.AWS.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{vpc}})
		if err != nil {
			return "", err
		}
		if len(out.Vpcs) == 0 {
			return "", errors.New("ec2:DescribeVpcs did not list " + vpc)
		}
		return aws.ToString(out.Vpcs[0].DhcpOptionsId), nil
	})
	switch {
	case !id.Found():
		return snapshot.Failed[snapshot.DHCPOptions](id.Why())
	case id.Value == noDHCPOptions || id.Value == "":
		return snapshot.Absent[snapshot.DHCPOptions]()
	}
	// An option set cannot be edited, only replaced.
	return read(ctx, p, immutable, "DHCP options "+id.Value, func() (snapshot.DHCPOptions, error) {
		out, err := p.AWS.EC2.DescribeDhcpOptions(ctx, &ec2.DescribeDhcpOptionsInput{DhcpOptionsIds: []string{id.Value}})
		if err != nil {
			return snapshot.DHCPOptions{}, err
		}
		if len(out.DhcpOptions) == 0 {
			return snapshot.DHCPOptions{}, errors.New("ec2:DescribeDhcpOptions did not list " + id.Value)
		}
		return toDHCPOptions(out.DhcpOptions[0]), nil
	})
}

func toDHCPOptions(set ec2types.DhcpOptions) snapshot.DHCPOptions {
	options := snapshot.DHCPOptions{ID: aws.ToString(set.DhcpOptionsId)}
	for _, option := range set.DhcpConfigurations {
		// One value may hold several, parted by commas or spaces.
		joined := strings.Join(convert(option.Values, func(v ec2types.AttributeValue) string { return aws.ToString(v.Value) }), " ")
		values := strings.Fields(strings.ReplaceAll(joined, ",", " "))
		switch aws.ToString(option.Key) {
		case "domain-name":
			options.DomainNames = values
		case "domain-name-servers":
			options.NameServers = values
		}
	}
	return options
}
