package report

import (
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/awsauth"
	"github.com/nodejoin/nodejoin/internal/plan"
)

const terraformEntry = "aws_eks_access_entry"

// accessEntry imports the live entry of the principal given as existing, unless that is empty.
func (c terraformCluster) accessEntry(w plan.CreateAccessEntry, existing, note string) (address string) {
	identity := c.ClusterARN + " " + arn.Key(w.RoleARN)
	written := c.resource(terraformEntry, identity, c.Cluster+"_"+arn.Name(w.RoleARN), note,
		"cluster_name = "+hclString(c.Cluster), "principal_arn = "+c.roleAttribute(w.RoleARN, "arn", w.RoleARN), "type = "+hclString(w.Type))
	address = c.address(terraformEntry, identity)
	if written && existing != "" {
		c.text.WriteString("\n")
		c.block("import", c.withProvider("to = "+address, "id = "+hclString(c.Cluster+":"+existing))...)
	}
	return address
}

func (c terraformCluster) replacedEntry(w plan.ReplaceAccessEntry, note string) {
	address := c.accessEntry(w.CreateAccessEntry, w.OldPrincipalARN, note)
	if w.OldType == w.Type {
		c.comment("Terraform cannot see that the imported entry is stale. Then apply once with -replace=" + address)
	}
}

// awsAuthRow is a value and no resource: one that set mapRoles would take every other owner's rows with it.
func (c terraformCluster) awsAuthRow(w plan.MapNodeRole, note string) {
	label, isNew := c.claim("local", c.ClusterARN+" "+w.RoleARN, c.Cluster+"_"+arn.Name(w.RoleARN)+"_row")
	if !isNew {
		return
	}
	row := awsauth.NodeRow(w.RoleARN, w.Windows)
	var groups []string
	for _, group := range row.Groups {
		groups = append(groups, hclString(group))
	}
	use := " This alone changes nothing: add local." + label + " to the list from which you write mapRoles."
	if w.RowExists {
		use = " This alone changes nothing: where you write mapRoles, give the role's row the groups of local." + label + " beside its own."
	}
	c.paragraph(note + use)
	c.block("locals", label+" = {", "rolearn = "+hclString(row.ARN), "username = "+hclString(row.Username), "groups = ["+strings.Join(groups, ", ")+"]", "}")
}
