package seat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"proxyd/internal/config"
)

// The libraries' errors are never passed on: they may quote a credential helper's output, or a token server's reply.

// awsKey is what signs a request to AWS.
type awsKey struct {
	aws.Credentials
	region string // the machine's own
}

func signInToAWS(ctx context.Context) key {
	settings, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return key{problem: "auth: aws cannot read this machine's AWS settings or profile: try `aws configure list`"}
	}
	credentials, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return key{problem: "auth: aws found no working credentials: try `aws sts get-caller-identity`"}
	}
	k := key{aws: &awsKey{credentials, settings.Region}}
	if credentials.CanExpire {
		k.lapses = credentials.Expires
	}
	return k
}

// sign is the last thing done to a request, so it sees the URL, headers and body as they will go.
func (k *awsKey) sign(ctx context.Context, req *http.Request, body *Body, now time.Time) error {
	req.URL = new(*req.URL) // the signer rewrites its query
	service, region := awsScope(cmp.Or(req.Host, req.URL.Host))
	hash := body.sha256()
	req.Header.Set("X-Amz-Content-Sha256", hash)
	return signer.NewSigner().SignHTTP(ctx, k.Credentials, req, hash, service, cmp.Or(region, k.region, "us-east-1"), now)
}

// awsScope reads a host such as bedrock-mantle.REGION.api.aws, which a private endpoint has after a name of its own.
func awsScope(host string) (service, region string) {
	labels := strings.Split(host, ".")
	for i, label := range labels[:len(labels)-1] {
		isRegion := strings.Count(labels[i+1], "-") >= 2
		switch {
		case isRegion && strings.HasPrefix(label, "bedrock-runtime"):
			return "bedrock", labels[i+1]
		case isRegion && strings.HasPrefix(label, "bedrock-mantle"):
			region = labels[i+1]
		}
	}
	return "bedrock-mantle", region
}

func signInToGoogle(ctx context.Context) key {
	// Not all of the library's calls heed the context's deadline.
	client := &http.Client{Timeout: keyFetchTimeout, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	source, err := google.DefaultTokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return key{problem: "auth: google found no readable credentials: check $GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`"}
	}
	token, err := source.Token()
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return key{problem: "auth: google was refused a token (" + http.StatusText(refusal.Response.StatusCode) + "): sign in again, or renew the service account's key"}
	}
	if err != nil || token.AccessToken == "" {
		return key{problem: "auth: google could not get a token: try `gcloud auth application-default print-access-token`"}
	}
	return key{value: config.Secret(token.AccessToken), lapses: token.Expiry}
}
