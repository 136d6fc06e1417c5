package arn

import "testing"

func TestPartsOfAReference(t *testing.T) {
	type parts struct{ name, key, path, partition, account string }
	for ref, want := range map[string]parts{
		"Nodes":                                {"Nodes", "nodes", "/", "", ""},
		"arn:aws:iam::111122223333:role/Nodes": {"Nodes", "nodes", "/", "aws", "111122223333"},
		"arn:aws-cn:iam::011122223333:role/eks/a/Nodes": {"Nodes", "nodes", "/eks/a/", "aws-cn", "011122223333"},
	} {
		if got := (parts{Name(ref), Key(ref), Path(ref), Partition(ref), Account(ref)}); got != want {
			t.Errorf("%s has the parts %v, want %v", ref, got, want)
		}
	}
}

func TestWithoutPathKeepsPartitionAndAccount(t *testing.T) {
	if got := WithoutPath("arn:aws-us-gov:iam::111122223333:role/eks/a/Nodes"); got != "arn:aws-us-gov:iam::111122223333:role/Nodes" {
		t.Error(got)
	}
}

func TestSameRole(t *testing.T) {
	const nodes = "arn:aws:iam::111122223333:role/eks/Nodes"
	for other, want := range map[string]bool{
		"nodes":                                true,
		"arn:aws:iam::111122223333:role/Nodes": true,
		"arn:aws:iam::444455556666:role/eks/Nodes":    false,
		"arn:aws-cn:iam::111122223333:role/eks/Nodes": false,
		"Nodes2": false,
		"":       false,
	} {
		if SameRole(nodes, other) != want || SameRole(other, nodes) != want {
			t.Errorf("SameRole with %q is not %v", other, want)
		}
	}
	if SameRole("", "") {
		t.Error("two missing roles count as one")
	}
}
