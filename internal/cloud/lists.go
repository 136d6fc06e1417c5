package cloud

import (
	"context"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// MaxFilterValues is the most values that EC2 takes in the filters of one call.
const MaxFilterValues = 200

// Paginator is what the SDK's paginators have in common.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// All reads every page. If one fails there is no result, since part of a list proves nothing.
func All[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], items func(*Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// Document undoes the percent-encoding that IAM gives policy documents. A "+" stays one.
func Document(encoded *string) (string, error) { return url.PathUnescape(aws.ToString(encoded)) }
