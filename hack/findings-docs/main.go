// Command findings-docs writes the reference page of the codes to the file that it is given.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/report"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: findings-docs FILE")
	}
	var page bytes.Buffer
	if err := report.MarkdownCodes(&page, plan.Entries()); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], page.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
