package scenarios

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

const controllerNotTrusted = "ControllerNotTrusted"

func TestIncidentPTrustKeyWithoutSub(t *testing.T) {
	c := sandbox.New(t)
	c.SetTrust(c.ControllerRole, strings.Replace(c.IRSATrust("kube-system", "karpenter"), `:sub"`, `"`, 1))
	wantPlanSays(t, wantReported(t, c, controllerNotTrusted), `:sub\": \"system:serviceaccount:kube-system:karpenter\"`)
}

func TestControllerTrustForAnOldNamespace(t *testing.T) {
	c := sandbox.New(t)
	c.SetTrust(c.ControllerRole, c.IRSATrust("karpenter", "karpenter"))
	wantReported(t, c, controllerNotTrusted)

	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.EditTrust}
	wantMended(t, c, controllerNotTrusted)
	if trust := c.Trust(c.ControllerRole); !strings.Contains(trust, "system:serviceaccount:karpenter:karpenter") {
		t.Errorf("the old statement is gone: %s", trust)
	}
}

func TestControllerOnPodIdentity(t *testing.T) {
	c := sandbox.New(t)
	c.UsePodIdentity()
	wantSound(t, c)

	c.SetTrust(c.ControllerRole, sandbox.ServiceTrust("pods.eks.amazonaws.com"))
	c.Kube.Delete(sandbox.Object("apps/v1", "DaemonSet", "kube-system/eks-pod-identity-agent"))
	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.EditTrust}
	plan, _ := wantPartlyMended(t, c, []string{controllerNotTrusted, "PodIdentityAgentMissing"}, []string{"PodIdentityAgentMissing"})
	wantPlanSays(t, plan, "sts:TagSession")
}

func TestControllerRunsAsAnotherRoleWithoutAProvider(t *testing.T) {
	c := sandbox.New(t)
	c.CreateRole("Declared", c.IRSATrust("kube-system", "karpenter"))
	c.Policy.Spec.Controller.Role = "Declared"
	c.RevokeFromController("eks:DescribeCluster")
	sandbox.Must(c.IAM.DeleteOpenIDConnectProvider(t.Context(), &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &c.OIDCProviderARN}))(t)
	wantReported(t, c, "ControllerRoleMismatch", "OIDCProviderMissing", permissionMissing)
}

func TestControllerCannotUseTheVolumeKey(t *testing.T) {
	const unusable = "KMSKeyUnusable"
	c := sandbox.New(t)
	keys := kms.NewFromConfig(c.AWS)
	policy := iamDocument(`{"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}, "Action": "kms:*", "Resource": "*"}`)
	key := sandbox.Must(keys.CreateKey(t.Context(), &kms.CreateKeyInput{Policy: &policy}))(t).KeyMetadata
	c.PatchClass(`blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi, encrypted: true, kmsKeyID: "` + *key.KeyId + `"}}]`)
	wantReported(t, c, unusable)

	c.Policy.Spec.Controller.KMSKeys = []string{*key.Arn}
	wantMended(t, c, unusable)

	sandbox.Must(keys.DisableKey(t.Context(), &kms.DisableKeyInput{KeyId: key.KeyId}))(t)
	wantPlanSays(t, wantReported(t, c, unusable), "is Disabled")
}
