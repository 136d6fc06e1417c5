package sandbox_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/aws-iam-authenticator/pkg/token"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestEachClusterStartsAfresh(t *testing.T) {
	for name, options := range map[string]sandbox.Options{
		"the defaults":         {},
		"the defaults again":   {},
		"v1beta1 with a row":   {Karpenter: "0.32.0", AuthMode: sandbox.ConfigMapMode},
		"v1alpha5 in China":    {Karpenter: "0.27.0", Region: "cn-north-1"},
		"GovCloud in API mode": {Region: "us-gov-west-1", AuthMode: sandbox.APIMode},
		"no Karpenter":         {Karpenter: sandbox.NoKarpenter},
	} {
		t.Run(name, func(t *testing.T) {
			c := sandbox.New(t, options)
			// Each of these fails if an earlier test's object is still there.
			c.CreateRole("team/leftover", sandbox.ServiceTrust("ec2.amazonaws.com"))
			if err := c.Kube.Client.Create(t.Context(), sandbox.Object("v1", "Namespace", "leftover")); err != nil {
				t.Fatal(err)
			}
			cluster := sandbox.Must(c.EKS.DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: &c.Name}))(t).Cluster
			if *cluster.Endpoint != c.Kube.URL || *cluster.Identity.Oidc.Issuer != c.Kube.Issuer || cluster.AccessConfig.AuthenticationMode != c.AuthMode {
				t.Errorf("EKS describes another cluster: %+v", cluster)
			}
			if arn := c.RoleARN(c.NodeRole); c.EntryAdmits(c.NodeRole) == strings.Contains(c.MapRoles(), arn) {
				t.Errorf("want %s mapped in exactly one way", arn)
			}
			_, err := c.Kube.Clientset.Discovery().ServerResourcesForGroupVersion("karpenter.sh/v1")
			if served := err == nil; served != (c.Generation == sandbox.V1) {
				t.Errorf("karpenter.sh/v1 is served: %v", served)
			}
			if len(c.Cloud.Calls())+len(c.Kube.Requests()) > 0 {
				t.Errorf("the fixture's own calls were recorded: %v %v", c.Cloud.Calls(), c.Kube.Requests())
			}
		})
	}
}

func clientFor(t *testing.T, kubeconfig string) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(sandbox.Must(clientcmd.BuildConfigFromFlags("", kubeconfig))(t))
}

func TestKubernetesAccess(t *testing.T) {
	c := sandbox.New(t)
	deleteAWSAuth := func(client kubernetes.Interface) error {
		return client.CoreV1().ConfigMaps("kube-system").Delete(t.Context(), "aws-auth", metav1.DeleteOptions{})
	}
	readAWSAuth := func(client kubernetes.Interface) error {
		_, err := client.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "aws-auth", metav1.GetOptions{})
		return err
	}
	withToken := func(cluster string) kubernetes.Interface {
		signer := sts.NewFromConfig(c.Cloud.ConfigFor(c.AccessKey, c.Region))
		issued := sandbox.Must(sandbox.Must(token.NewGenerator(false, false))(t).GetWithSTS(cluster, signer))(t)
		return kubernetes.NewForConfigOrDie(&rest.Config{Host: c.Kube.URL, BearerToken: issued.Token, TLSClientConfig: rest.TLSClientConfig{CAData: c.Kube.CA}})
	}

	if err := readAWSAuth(withToken(c.Name)); err != nil {
		t.Errorf("an EKS token is refused: %v", err)
	}
	if err := readAWSAuth(withToken("other")); !apierrors.IsUnauthorized(err) {
		t.Errorf("another cluster's token gets %v", err)
	}
	if err := deleteAWSAuth(clientFor(t, c.Kube.KubeconfigFor("kube-system", "aws-node"))); !apierrors.IsForbidden(err) {
		t.Errorf("a ServiceAccount with no rights gets %v", err)
	}
	if writes := c.Kube.Writes(); len(writes) != 1 || writes[0].Name != "aws-auth" {
		t.Errorf("want the refused write in the audit log, got %v", writes)
	}

	var seen []string
	c.InterceptKube(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		seen = append(seen, r.Method)
		next.ServeHTTP(w, r)
	})
	if err := readAWSAuth(clientFor(t, c.Kubeconfig)); err != nil || !slices.Equal(seen, []string{"GET"}) {
		t.Errorf("the interceptor saw %v: %v", seen, err)
	}
	c.CutOffKube()
	if readAWSAuth(clientFor(t, c.Kubeconfig)) == nil {
		t.Error("a cut-off API server answers")
	}

	c.Kube.Backdate("karpenter.sh/nodepools/default", time.Hour)
	if created := c.Kube.Get(c.NodePool("default")).GetCreationTimestamp(); time.Since(created.Time) < time.Hour {
		t.Errorf("the pool was created at %v", created)
	}
}
