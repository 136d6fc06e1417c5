package observe

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// PolicyHead is a managed policy without its document.
type PolicyHead struct {
	// ID changes when a policy is deleted and made again, and its versions start over.
	ID             string
	DefaultVersion string
	Tags           map[string]string
}

func (p *pass) readManagedPolicy(ctx context.Context, policyARN string) snapshot.Read[snapshot.Policy] {
	life := changing
	if arn.Account(policyARN) == "aws" {
		life = hourly
	}
	head := readGlobal(ctx, p, life, policyARN, func() (PolicyHead, error) { return ManagedPolicy(ctx, p.AWS.IAM, policyARN) })
	if !head.Found() {
		// It is attached, or is a boundary, so its absence is a read that lags.
		return snapshot.Failed[snapshot.Policy](policyARN + ": " + head.Why())
	}
	version := head.Value.DefaultVersion
	return readGlobal(ctx, p, immutable, policyARN+" "+head.Value.ID+" "+version, func() (snapshot.Policy, error) {
		document, err := PolicyVersion(ctx, p.AWS.IAM, policyARN, version)
		return snapshot.Policy{Name: arn.Name(policyARN), ARN: policyARN, Document: document}, err
	})
}

// ManagedPolicy reads a managed policy's head.
func ManagedPolicy(ctx context.Context, client cloud.IAMReader, policyARN string) (PolicyHead, error) {
	out, err := client.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: &policyARN})
	if err != nil {
		return PolicyHead{}, absentOn(err, cloud.IAMNotFound)
	}
	policy := orZero(out.Policy)
	return PolicyHead{
		ID: aws.ToString(policy.PolicyId), DefaultVersion: aws.ToString(policy.DefaultVersionId), Tags: iamTags(policy.Tags),
	}, nil
}

// PolicyVersion reads one version's document.
func PolicyVersion(ctx context.Context, client cloud.IAMReader, policyARN, version string) (string, error) {
	out, err := client.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: &policyARN, VersionId: &version})
	if err != nil {
		return "", err
	}
	return cloud.Document(orZero(out.PolicyVersion).Document)
}

// InlinePolicy reads an inline policy's document.
func InlinePolicy(ctx context.Context, client cloud.IAMReader, role, name string) (string, error) {
	out, err := client.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name})
	if err != nil {
		return "", absentOn(err, cloud.IAMNotFound)
	}
	return cloud.Document(out.PolicyDocument)
}
