package snapshotfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// MaxSize is the limit on a snapshot file.
const MaxSize = 64 << 20

// A few bytes of JSON can stand for a large struct, and planning pairs classes with subnets, so the
// size alone bounds neither memory nor time.
const (
	maxValues  = 5_000_000
	maxList    = 100_000
	maxClasses = 2_000
	maxSubnets = 10_000
	maxGroups  = 20_000
	maxTerms   = 20_000
	// maxPeers counts one cluster's policies, each of which is compared with the others.
	maxPeers = 100
	// maxPairs counts, over the whole file, each class with each subnet and group that it could select.
	maxPairs = 1_000_000
)

// checkLists runs before anything is decoded. The text is valid JSON.
func checkLists(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	lengths := []int{0}
	for values := 0; len(lengths) > 1 || values == 0; values++ {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		if token == json.Delim(']') || token == json.Delim('}') {
			lengths = lengths[:len(lengths)-1]
			continue
		}
		if lengths[len(lengths)-1]++; lengths[len(lengths)-1] > maxList {
			return fmt.Errorf("a list is longer than the limit of %d", maxList)
		}
		if values > maxValues {
			return fmt.Errorf("it holds more keys and values than the limit of %d", maxValues)
		}
		if _, opens := token.(json.Delim); opens {
			lengths = append(lengths, 0)
		}
	}
	return nil
}

func checkCounts(s *snapshot.Snapshot) error {
	terms := 0
	for _, class := range classesOf(s) {
		terms += len(class.SubnetTerms) + len(class.SecurityGroupTerms)
	}
	for _, count := range []struct {
		what     string
		n, limit int
	}{
		{"node classes", len(classesOf(s)), maxClasses},
		{"selector terms", terms, maxTerms},
		{"subnets", len(s.Network.Subnets.Value), maxSubnets},
		{"security groups", len(s.Network.SecurityGroups.Value), maxGroups},
	} {
		if count.n > count.limit {
			return fmt.Errorf("it holds %d %s, more than the limit of %d", count.n, count.what, count.limit)
		}
	}
	return nil
}

func checkTotals(entries []Entry) error {
	policies, pairs := map[string]int{}, 0
	for _, entry := range entries {
		cluster, network := entry.ClusterARN(), entry.Snapshot.Network
		if policies[cluster]++; cluster != "" && policies[cluster] > maxPeers {
			return fmt.Errorf("it holds more policies for one cluster than the limit of %d", maxPeers)
		}
		pairs += len(classesOf(entry.Snapshot)) * (len(network.Subnets.Value) + len(network.SecurityGroups.Value))
		if pairs > maxPairs {
			return fmt.Errorf("its node classes times its subnets and security groups are more than the limit of %d", maxPairs)
		}
	}
	return nil
}

func classesOf(s *snapshot.Snapshot) []snapshot.NodeClass {
	return slices.Concat(s.Kubernetes.Classes.Value, s.Kubernetes.Superseded)
}
