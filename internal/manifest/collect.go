package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// collection holds the objects that matter, in the order of the files.
type collection struct {
	policies []filed[*v1alpha1.NodeJoinPolicy]
	standIns []filed[*unstructured.Unstructured]
}

type filed[T any] struct {
	object T
	file   file
}

// target tells clusters apart as far as files can: names repeat across regions and accounts.
type target struct{ cluster, region, account string }

func targetOf(policy *v1alpha1.NodeJoinPolicy) target {
	return target{policy.Spec.ClusterName, policy.Spec.Region, arn.Account(policy.Spec.AssumeRole)}
}

func (c *collection) addFile(f file, text []byte) error {
	objects, err := decode(f, text)
	if err != nil {
		return err
	}
	var errs []error
	for _, object := range objects {
		if err := c.add(f, object); err != nil && len(errs) < maxErrors {
			errs = append(errs, fmt.Errorf("%s: %w", f.name, err))
		}
		if err := c.full(); err != nil {
			return err
		}
	}
	return errors.Join(errs...)
}

func (c *collection) full() error {
	switch {
	case len(c.policies) > MaxPolicies:
		return fmt.Errorf("the files hold more policies than the limit of %d", MaxPolicies)
	case len(c.standIns) > MaxStandIns:
		return fmt.Errorf("the files hold more node classes and pools than the limit of %d", MaxStandIns)
	}
	return nil
}

func (c *collection) add(f file, object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	ourGroup := kind.Group == policyKind.Group
	switch {
	case ourGroup && kind.Kind == "Snapshot" && f.named:
		return errors.New("this is a snapshot; read it with `nodejoin plan --snapshot`")
	case ourGroup && (kind.Kind == "Snapshot" || kind.Kind == "Report"):
	case ourGroup || strings.EqualFold(kind.Kind, policyKind.Kind):
		return c.addPolicy(f, object)
	default:
		return c.addStandIn(f, object)
	}
	return nil
}

// addStandIn passes over other kinds, but not over one of Karpenter's with a slip in its name or group.
func (c *collection) addStandIn(f file, object *unstructured.Unstructured) error {
	kind := object.GroupVersionKind()
	inGroup := func(r karpenter.Resource) bool { return r.Group == kind.Group }
	at := slices.IndexFunc(karpenter.SpecResources, func(r karpenter.Resource) bool { return strings.EqualFold(r.Kind, kind.Kind) })
	if at < 0 || !slices.ContainsFunc(karpenter.SpecResources, inGroup) {
		return nil
	}
	if meant := karpenter.SpecResources[at]; meant.Kind != kind.Kind || meant.Group != kind.Group {
		return fmt.Errorf("there is no kind %s in %s; did you mean %s in %s?", kind.Kind, kind.Group, meant.Kind, meant.Group)
	}
	c.standIns = append(c.standIns, filed[*unstructured.Unstructured]{object, f})
	return nil
}

func (c *collection) addPolicy(f file, object *unstructured.Unstructured) error {
	policy, err := Admit(object)
	if err != nil {
		return err
	}
	for _, earlier := range c.policies {
		if earlier.object.Name == policy.Name && targetOf(earlier.object) == targetOf(policy) {
			return fmt.Errorf("the policy %s for the cluster %s is also in %s; if these are two clusters, give each its spec.region or spec.assumeRole",
				policy.Name, policy.Spec.ClusterName, earlier.file.name)
		}
	}
	c.policies = append(c.policies, filed[*v1alpha1.NodeJoinPolicy]{policy, f})
	return nil
}
