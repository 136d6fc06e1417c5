// Command image packs a static Linux binary and Mozilla's CA roots into a container image, with no
// container engine. The archive is what `docker save` writes, so docker, podman, crane and skopeo read it.
package main

import (
	"debug/buildinfo"
	"flag"
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	binary := flag.String("binary", "", "the program, built for Linux without cgo")
	license := flag.String("license", "", "the licence file")
	tag := flag.String("tag", "", "the image's name and tag")
	version := flag.String("version", "", "the version to label it with")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	if err := write(*binary, *license, *tag, *version, *output); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func write(binary, license, tag, version, output string) error {
	ref, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	arch, err := architecture(binary)
	if err != nil {
		return err
	}
	layer, err := rootLayer(binary, license)
	if err != nil {
		return err
	}
	// No time is recorded, so the same binary gives the same digest.
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/nodejoin"},
			User:       "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.title":    "nodejoin",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  version,
			},
		},
	})
	if err != nil {
		return err
	}
	image, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(output, ref, image)
}

// architecture refuses a binary that could not start in an image that holds nothing else.
func architecture(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return "", fmt.Errorf("%s must be built with GOOS=linux and CGO_ENABLED=0", binary)
	}
	return settings["GOARCH"], nil
}
