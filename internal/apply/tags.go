package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// createTags gives the same tags to several resources. It reads first, because EC2 overwrites silently.
func (r *run) createTags(batch []plan.CreateTags) step {
	tags := batch[0].Tags
	var ids []string
	for _, w := range batch {
		ids = append(ids, w.ResourceID)
	}
	return func(ctx context.Context) (bool, error) {
		pages := ec2.NewDescribeTagsPaginator(r.AWS.Writer.EC2, &ec2.DescribeTagsInput{
			Filters: []ec2types.Filter{{Name: aws.String("resource-id"), Values: ids}}, MaxResults: aws.Int32(1000),
		})
		live, err := cloud.All(ctx, pages, func(page *ec2.DescribeTagsOutput) []ec2types.TagDescription { return page.Tags })
		if err != nil {
			return false, err
		}
		present := map[string]int{}
		for _, tag := range live {
			id, key, value := aws.ToString(tag.ResourceId), aws.ToString(tag.Key), aws.ToString(tag.Value)
			if want, ours := tags[key]; ours && want != value {
				return false, fmt.Errorf("%s now has %s=%s: it %w", id, key, value, errOvertaken)
			} else if ours {
				present[id]++
			}
		}
		lacking := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return present[id] == len(tags) })
		if len(lacking) == 0 {
			return false, nil
		}
		_, err = r.AWS.Writer.EC2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: lacking, Tags: ec2Tags(tags)})
		return true, err
	}
}

// deleteTags sends the values, which makes the delete conditional on them.
func (r *run) deleteTags(w plan.DeleteTags) step {
	return func(ctx context.Context) (bool, error) {
		if len(w.Tags) == 0 {
			return false, errors.New("no tag is named, and EC2 would delete them all")
		}
		_, err := r.AWS.Writer.EC2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{w.ResourceID}, Tags: ec2Tags(w.Tags)})
		return true, err
	}
}

func ec2Tags(tags map[string]string) []ec2types.Tag {
	var list []ec2types.Tag
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, ec2types.Tag{Key: aws.String(key), Value: aws.String(tags[key])})
	}
	return list
}
