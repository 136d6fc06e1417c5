//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/sirupsen/logrus"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/aws-iam-authenticator/pkg/arn"
	"sigs.k8s.io/aws-iam-authenticator/pkg/config"
	"sigs.k8s.io/aws-iam-authenticator/pkg/mapper/configmap"
	"sigs.k8s.io/aws-iam-authenticator/pkg/token"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

var errUnauthorized = errors.New("the API server answers Unauthorized")

// authenticator decides who an instance is, as EKS does. For aws-auth it runs aws-iam-authenticator's own mapper.
type authenticator struct {
	cluster *sandbox.Cluster
	awsAuth *configmap.ConfigMapMapper
}

func newAuthenticator(t *testing.T, c *sandbox.Cluster) authenticator {
	logrus.SetOutput(io.Discard)
	mapper := sandbox.Must(configmap.NewConfigMapMapper(config.Config{Kubeconfig: c.Kube.Kubeconfig("authenticator")}))(t)
	if err := mapper.Start(t.Context().Done()); err != nil {
		t.Fatal(err)
	}
	return authenticator{c, mapper}
}

func (a authenticator) identify(role iamtypes.Role, instance ec2types.Instance) (rest.ImpersonationConfig, error) {
	user, err := a.mapping(role, instance)
	user.UserName = strings.NewReplacer("{{EC2PrivateDNSName}}", *instance.PrivateDnsName, "{{SessionName}}", *instance.InstanceId).Replace(user.UserName)
	return user, err
}

// mapping takes the access entry if there is one, whatever aws-auth says.
func (a authenticator) mapping(role iamtypes.Role, instance ec2types.Instance) (user rest.ImpersonationConfig, err error) {
	c := a.cluster
	if entry := c.AccessEntry(*role.Arn); entry != nil && c.EntryAdmits(*role.RoleName) {
		return rest.ImpersonationConfig{UserName: *entry.Username, Groups: entry.KubernetesGroups}, nil
	}
	if c.AuthMode == sandbox.APIMode {
		return user, errUnauthorized
	}
	session := fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", c.Partition, c.Account, *role.RoleName, *instance.InstanceId)
	_, canonical, err := arn.Canonicalize(session)
	if err != nil {
		return user, err
	}
	row, err := a.awsAuth.Map(&token.Identity{ARN: session, CanonicalARN: canonical, AccountID: c.Account, SessionName: *instance.InstanceId})
	if err != nil || row.Username == "" {
		return user, errUnauthorized
	}
	return rest.ImpersonationConfig{UserName: row.Username, Groups: row.Groups}, nil
}
