package apply

import (
	"fmt"

	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// batches joins the changes that one call can make. For documents that is more than thrift: IAM's
// reads lag, so a second write of one document could be built on its state before the first.
func batches(changes []plan.Change) [][]plan.Change {
	var all [][]plan.Change
	open := map[string]int{}
	for _, change := range changes {
		key := batchKey(change.Write)
		if i, ok := open[key]; ok && key != "" && len(all[i]) < cloud.MaxFilterValues {
			all[i] = append(all[i], change)
			continue
		}
		open[key] = len(all)
		all = append(all, []plan.Change{change})
	}
	return all
}

func batchKey(write plan.Write) string {
	switch w := write.(type) {
	case plan.GrantPermissions:
		return fmt.Sprintf("grant %s %s %t", w.RoleARN, w.PolicyName, w.Managed)
	case plan.EditTrust:
		return "trust " + w.RoleARN
	case plan.CreateTags:
		return fmt.Sprintf("tags %q", w.Tags)
	}
	return ""
}

func writes[W plan.Write](batch []plan.Change) []W {
	var typed []W
	for _, change := range batch {
		if w, ok := change.Write.(W); ok {
			typed = append(typed, w)
		}
	}
	return typed
}
