//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// No scheduler runs, so the pod comes with the verdict that one would give.
const pendingPod = `
apiVersion: v1
kind: Pod
metadata: {name: waiting, namespace: default}
spec:
  containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]
status:
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`

// claim is a NodeClaim whose instance has been launched.
type claim struct{ name, instanceID string }

// status is the part that classes and claims have in common.
type status struct {
	ProviderID string             `json:"providerID"`
	Conditions []metav1.Condition `json:"conditions"`
}

func (s *site) statusOf(object *unstructured.Unstructured) status {
	var decoded struct {
		Status status `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &decoded); err != nil {
		s.t.Fatal(err)
	}
	return decoded.Status
}

// has is a condition: for its present spec, the object has a status condition that starts as "Type=Status/Reason" does.
func (s *site) has(object *unstructured.Unstructured, want string) func() error {
	return func() error {
		conditions := s.statusOf(s.Kube.Get(object)).Conditions
		kind, _, _ := strings.Cut(want, "=")
		found := meta.FindStatusCondition(conditions, kind)
		current := found != nil && (found.ObservedGeneration == 0 || found.ObservedGeneration == object.GetGeneration())
		if current && strings.HasPrefix(fmt.Sprintf("%s=%s/%s", kind, found.Status, found.Reason), want) {
			return nil
		}
		return fmt.Errorf("%s has the conditions %v", object.GetName(), conditions)
	}
}

// lacks is a condition: the object is gone.
func (s *site) lacks(object *unstructured.Unstructured) func() error {
	return func() error {
		if err := s.Kube.Client.Get(s.t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is there, with the conditions %v", object.GetName(), s.statusOf(object).Conditions), err)
		}
		return nil
	}
}

func (s *site) claims() []unstructured.Unstructured {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(s.NodeClaim("").GroupVersionKind())
	if err := s.Kube.Client.List(s.t.Context(), list); err != nil {
		s.t.Fatal(err)
	}
	return list.Items
}

// launch has a pod wait for a node until Karpenter has launched one instance. There must be no claim yet.
func (s *site) launch() (launched claim) {
	s.t.Helper()
	s.await("the class is Ready", s.has(s.NodeClass("default"), "Ready=True"))
	s.await("the pool is Ready", s.has(s.NodePool("default"), "Ready=True"))
	s.Kube.Apply(pendingPod)
	s.await("Karpenter makes a claim", func() error {
		if len(s.claims()) == 0 {
			return errors.New("there is none")
		}
		return nil
	})
	s.Kube.Delete(sandbox.Object("v1", "Pod", "default/waiting"))
	object := &s.claims()[0]
	s.await("the claim is Launched", s.has(object, "Launched=True"))
	return claim{object.GetName(), path.Base(s.statusOf(object).ProviderID)}
}

// awaitStuck waits for the symptom of the bug reports: an instance that runs, and no node.
func (s *site) awaitStuck(c claim, cause error) {
	s.t.Helper()
	s.await(cause.Error(), s.kubelets.endedWith(c.instanceID, cause))
	s.await("the claim's node is not found", s.has(s.NodeClaim(c.name), "Registered=Unknown/NodeNotFound"))
}

func (s *site) awaitNode(c claim) {
	s.t.Helper()
	s.await("the kubelet registers its node", s.kubelets.endedWith(c.instanceID, nil))
	s.await("the claim is Registered", s.has(s.NodeClaim(c.name), "Registered=True"))
	s.await("the claim is Initialized", s.has(s.NodeClaim(c.name), "Initialized=True"))
	s.await("Karpenter tags the instance", func() error {
		if tags := s.Tags(c.instanceID); tags["karpenter.sh/nodeclaim"] != c.name || tags["Name"] == "" {
			return fmt.Errorf("its tags are %v", tags)
		}
		return nil
	})
}

func (s *site) deleteClaim(c claim) { s.Kube.Delete(s.NodeClaim(c.name)) }

func (s *site) awaitRemoval(c claim) {
	s.t.Helper()
	s.await("the claim is gone", s.lacks(s.NodeClaim(c.name)))
	if state := s.instance(c).State.Name; state != ec2types.InstanceStateNameTerminated {
		s.t.Fatalf("its instance is %s", state)
	}
}

func (s *site) instance(c claim) ec2types.Instance {
	described := sandbox.Must(s.EC2.DescribeInstances(s.t.Context(), &ec2.DescribeInstancesInput{InstanceIds: []string{c.instanceID}}))(s.t)
	return described.Reservations[0].Instances[0]
}
