package operator

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

func policyWith(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	if !strings.HasPrefix(spec, "clusterName") {
		spec = "clusterName: demo, " + spec
	}
	policy := &unstructured.Unstructured{}
	check(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: nodejoin.io/v1alpha1, kind: NodeJoinPolicy, metadata: {name: p}, spec: {%s}}", spec), policy))
	return policy
}

func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func statement(fields string) string {
	return "controller: {role: c, extraStatements: [{" + fields + "}]}"
}

const roleARN = "arn:aws:iam::111122223333:role/"

// refusedSpecs gives a part of the API server's answer for each.
var refusedSpecs = map[string]string{
	`clusterName: null`: "Required",
	`clusterName: "arn:aws:eks:us-west-2:111122223333:cluster/demo"`: "not its ARN",
	`clusterName: "*"`:                    "cluster's name",
	`region: us-west-2a`:                  "AWS region",
	`assumeRole: admin`:                   "role's ARN",
	`mode: enforce`:                       "Unsupported value",
	`interval: 9s`:                        "from 10s to 24h",
	`interval: 24h1s`:                     "from 10s to 24h",
	`interval: 1d`:                        "from 10s to 24h",
	`interval: 300`:                       "must be of type string",
	`allow: [Everything]`:                 "Unsupported value",
	`allow: [Untag, Untag]`:               "Duplicate value",
	`reportOnly: [network]`:               "Unsupported value",
	`nodeRole: []`:                        `unknown field "spec.nodeRole"`,
	`nodeRoles: [{os: Linux}]`:            "Required",
	`nodeRoles: [{role: "Node*"}]`:        "IAM role's ARN",
	`nodeRoles: [{role: "a\nb"}]`:         "IAM role's ARN",
	`nodeRoles: [{role: team/node}]`:      "without a path",
	`nodeRoles: [{role: a, os: Mac}]`:     "Unsupported value",
	`nodeRoles: [{role: a, access: Any}]`: "Unsupported value",
	`nodeRoles: [{role: node}, {role: "` + roleARN + `team/NODE"}]`:            "only once",
	`nodeRoles: [` + repeated(51, "{role: r%d}") + `]`:                         "at most 50",
	`nodeRoles: [{role: a, managedPolicies: ["Amazon*"]}]`:                     "without wildcards",
	`nodeRoles: [{role: a, instanceProfile: "a/b"}]`:                           "instance profile's name",
	`nodeRoles: [{role: a, permissionsBoundary: "arn:aws:iam::aws:policy/B"}]`: "needs create: true",
	`nodeRoles: [{role: a, create: true, permissionsBoundary: B}]`:             "IAM policy's ARN",
	`controller: {role: "${aws:username}"}`:                                    "IAM role's ARN",
	`controller: {role: c, version: latest}`:                                   "Karpenter version",
	`controller: {role: c, serviceAccount: "kube-system/*"}`:                   "namespace/name",
	`controller: {role: c, interruptionQueue: "*"}`:                            "queue's name",
	`controller: {role: c, kmsKeys: ["alias/ebs"]}`:                            "KMS key's ARN",
	statement(`actions: ["*"], resources: ["*"]`):                              "service:Action",
	statement(`actions: [], resources: ["*"]`):                                 "at least 1",
	statement(`actions: ["s3:Get*"], resources: [bucket]`):                     "an ARN or *",
	statement(`sid: a-b, actions: ["s3:Get*"], resources: ["*"]`):              "letters and digits",
	conditional(`operator: StringEquals, key: "aws:a", values: [東]`):           "should match",
	conditional(`operator: Equals, key: "aws:a", values: [b]`):                 "condition operator",
	conditional(`operator: StringEquals, key: region, values: [b]`):            "condition key",
	`discovery: {tags: {"AWS:x": a}}`:                                          "reserved by AWS",
	`discovery: {tags: {"a*": b}}`:                                             "a key must be",
	`discovery: {tags: {a: "*"}}`:                                              "may not hold",
	`discovery: {tags: {a: ` + strings.Repeat("v", 257) + `}}`:                 "at most 256",
	`discovery: {subnets: [{}]}`:                                               "either id or tags",
	`discovery: {subnets: [{tags: {}}]}`:                                       "at least 1",
	`discovery: {subnets: [{tags: {"": a}}]}`:                                  "1 to 128",
	`discovery: {subnets: [{id: subnet-1, tags: {a: b}}]}`:                     "either id or tags",
	`discovery: {subnets: [{id: sg-1}]}`:                                       "subnet's id",
	`discovery: {subnets: [` + repeated(501, "{id: subnet-%d}") + `]}`:         "at most 500",
	`discovery: {securityGroups: [{id: sg-1, name: nodes}]}`:                   "exactly one",
	`discovery: {securityGroups: [{id: subnet-1}]}`:                            "security group's id",
}

func conditional(fields string) string {
	return statement(`actions: ["s3:Get*"], resources: ["*"], conditions: [{` + fields + `}]`)
}

var acceptedSpecs = []string{
	`interval: 10s, region: us-gov-west-1`,
	`interval: 24h, region: cn-north-1`,
	`interval: 1.5h, region: "", assumeRole: ""`,
	`nodeRoles: [{role: "` + roleARN + `team/node", os: Windows, access: AwsAuth, managedPolicies: [service-role/AmazonEBSCSIDriverPolicy]}]`,
	`nodeRoles: [{role: a, create: true, permissionsBoundary: "arn:aws-cn:iam::111122223333:policy/B", instanceProfile: ""}]`,
	`nodeRoles: [` + repeated(50, `{role: "`+roleARN+strings.Repeat("p", 500)+`/r%d"}`) + `]`,
	`controller: {role: c, version: v0.32.1, serviceAccount: karpenter/karpenter, interruptionQueue: q.fifo}`,
	conditional(`operator: "ForAnyValue:StringLikeIfExists", key: "aws:ResourceTag/a b", values: ["${aws:userid}"]`),
	`discovery: {tags: {karpenter.sh/discovery: ""}, subnets: [` + repeated(500, `{tags: {tier: "*", n: "%d"}}`) + `], securityGroups: [{name: nodes}]}`,
}

func TestTheAPIServerEnforcesTheCRD(t *testing.T) {
	t.Parallel()
	kube := sandbox.NewKube(t, sandbox.V1)
	kube.InstallPolicyCRD()
	try := func(spec string) error {
		return kube.Client.Create(t.Context(), policyWith(t, spec), client.DryRunAll, client.FieldValidation("Strict"))
	}
	for spec, want := range refusedSpecs {
		if err := try(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: want an error with %q, got %.500v", spec, want, err)
		}
	}
	for _, spec := range acceptedSpecs {
		if err := try(spec); err != nil {
			t.Errorf("%.200s: %.500v", spec, err)
		}
	}

	check(t, kube.Client.Create(t.Context(), policyWith(t, `nodeRoles: [{role: a}]`)))
	stored := policyNamed("p")
	check(t, kube.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	spec := stored.Spec
	if spec.Mode != v1alpha1.ModePlan || spec.Interval.Duration != 5*time.Minute ||
		spec.NodeRoles[0].OS != v1alpha1.OSLinux || spec.NodeRoles[0].Access != v1alpha1.AccessAuto {
		t.Errorf("want the defaults, got %+v", spec)
	}
	if stored.Status.ObservedGeneration != -1 {
		t.Errorf("kstatus would take a policy that was never checked for current: %+v", stored.Status)
	}
	err := kube.Client.Patch(t.Context(), stored, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"clusterName": "other"}}`)))
	if err == nil || !strings.Contains(err.Error(), "cannot be changed") {
		t.Errorf("want clusterName immutable, got %v", err)
	}
}
