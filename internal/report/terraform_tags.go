package report

import (
	"maps"
	"slices"

	"github.com/nodejoin/nodejoin/internal/plan"
)

func (c terraformCluster) tags(w plan.CreateTags, note string) {
	note += " If Terraform declares " + w.ResourceID + " itself, add the tag there instead, or the two will undo each other."
	for _, key := range slices.Sorted(maps.Keys(w.Tags)) {
		// The value is part of the identity so that two clusters that want one key both show.
		c.resource("aws_ec2_tag", c.account+" "+w.ResourceID+" "+hclString(key)+w.Tags[key], w.ResourceID+"_"+key, note,
			"resource_id = "+hclString(w.ResourceID), "key = "+hclString(key), "value = "+hclString(w.Tags[key]))
	}
}
