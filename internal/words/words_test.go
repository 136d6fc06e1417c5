package words

import "testing"

func TestListsAndCounts(t *testing.T) {
	abcd := []string{"a", "b", "c", "d"}
	for _, c := range [][2]string{
		{Count(1, "error", "errors"), "1 error"},
		{Count(0, "error", "errors"), "0 errors"},
		{Few(abcd, 3), "a, b, c, d"},
		{Few(abcd, 2), "a, b and 2 more"},
		{Series(nil, 2, "or"), ""},
		{Series(abcd[:1], 2, "or"), "a"},
		{Series(abcd, 4, "or"), "a, b, c or d"},
		{Series(abcd, 1, "or"), "a or 3 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
