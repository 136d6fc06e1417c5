// Command nodejoin finds and mends what keeps Karpenter's nodes from joining an EKS cluster.
package main

import (
	"context"
	"os"

	"github.com/nodejoin/nodejoin/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
