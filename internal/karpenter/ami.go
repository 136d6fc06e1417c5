package karpenter

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// The AMI families that checks name. The Windows ones are "Windows" and a year.
const (
	FamilyAL2          = "AL2"
	FamilyAL2023       = "AL2023"
	FamilyBottlerocket = "Bottlerocket"
	FamilyUbuntu       = "Ubuntu"
	FamilyWindows      = "Windows"
	FamilyWindows2025  = "Windows2025"
	FamilyCustom       = "Custom"
)

// aliasFamily is the family that an alias term such as al2023@latest names, if there is one.
func aliasFamily(terms []snapshot.AMITerm) string {
	for _, term := range terms {
		name, _, _ := strings.Cut(term.Alias, "@")
		if year, ok := strings.CutPrefix(name, "windows"); ok {
			return FamilyWindows + year
		}
		for _, family := range []string{FamilyAL2, FamilyAL2023, FamilyBottlerocket} {
			if strings.EqualFold(name, family) {
				return family
			}
		}
	}
	return ""
}

// StockFamily is the family whose published AMIs Karpenter looks up for the cluster's version.
// It is empty when the class selects AMIs itself.
func StockFamily(class snapshot.NodeClass) string {
	if len(class.AMITerms) == 0 && class.AMIFamily != FamilyCustom {
		return class.AMIFamily
	}
	return aliasFamily(class.AMITerms)
}

// FamilyBootstrap is the way in which Karpenter's user data for a family starts the kubelet.
func FamilyBootstrap(family string) snapshot.Bootstrap {
	switch {
	case family == FamilyAL2, family == FamilyUbuntu:
		return snapshot.BootstrapScript
	case family == FamilyAL2023:
		return snapshot.BootstrapNodeadm
	case family == FamilyBottlerocket:
		return snapshot.BootstrapBottlerocket
	case strings.HasPrefix(family, FamilyWindows):
		return snapshot.BootstrapWindows
	}
	return ""
}

// ImageKind is what an AMI's name says about it. The zero value means that it says nothing.
type ImageKind struct {
	Family string
	// Minor is the minor version of its kubelet, or 0.
	Minor int
	// Plain marks a general-purpose image, which has no kubelet.
	Plain bool
}

// imageNames match the names of published AMIs, and the SSM parameters that point to them.
var imageNames = []struct {
	kind    ImageKind
	pattern *regexp.Regexp
}{
	{ImageKind{Family: FamilyAL2023}, regexp.MustCompile(`amazon-eks-node-al2023-(?:(?:[\w*]+-)*?1\.(\d+)-)?|^/aws/service/eks/optimized-ami/1\.(\d+)/amazon-linux-2023/`)},
	{ImageKind{Family: FamilyAL2}, regexp.MustCompile(`^amazon-eks-(?:gpu-|arm64-)?node-1\.(\d+)-(?:v\d*\*?|\*)$|^/aws/service/eks/optimized-ami/1\.(\d+)/amazon-linux-2(?:-\w+)?/`)},
	{ImageKind{Family: FamilyBottlerocket}, regexp.MustCompile(`bottlerocket[-/]aws-k8s-(?:1\.(\d+)[-/])?`)},
	{ImageKind{Family: FamilyUbuntu}, regexp.MustCompile(`^ubuntu-eks(?:-pro)?/k8s_1\.(\d+)/`)},
	{ImageKind{Family: FamilyWindows}, regexp.MustCompile(`Windows_Server-\w+-English-\w+-EKS_Optimized-1\.(\d+)[-/]`)},
	{ImageKind{Plain: true}, regexp.MustCompile(`^(?:al2023-ami-(?:minimal-)?2023\.|amzn2-ami-(?:hvm|kernel|minimal)-|ubuntu(?:-minimal)?/images/)`)},
}

// KindOfImage reads an AMI's name, a pattern for names, or the name of an SSM parameter.
func KindOfImage(name string) ImageKind {
	for _, known := range imageNames {
		if match := known.pattern.FindStringSubmatch(name); match != nil {
			kind := known.kind
			kind.Minor, _ = strconv.Atoi(strings.Join(match[1:], "")) // At most one group matched; none leaves 0.
			return kind
		}
	}
	return ImageKind{}
}

// Understands is false only where the image is known not to start its kubelet in this way.
func (k ImageKind) Understands(way snapshot.Bootstrap) bool {
	// Whether Ubuntu's images have nodeadm beside the script depends on their build.
	return k.Family == "" || FamilyBootstrap(k.Family) == way || k.Family == FamilyUbuntu && way == snapshot.BootstrapNodeadm
}
