package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"rubric/internal/fault"
)

const (
	attempts = 5
	// longestWait is the most that a Retry-After may ask for. Past it the work pauses.
	longestWait = 2 * time.Minute
	maxResponse = 64 << 20 // bytes; a full batch of embeddings takes a fifth of it
)

// Turn books the next call under the rate limit, no sooner than after, and
// returns how long to wait for it.
type Turn func(ctx context.Context, after time.Duration) (time.Duration, error)

// Client calls one server. It is safe for concurrent use.
type Client struct {
	Config
	api      *openai.Client
	turn     Turn
	inFlight chan struct{}
}

// NewClient calls nothing yet.
func NewClient(config Config, turn Turn) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = config.InFlight
	settings := openai.DefaultConfig(config.Key)
	settings.BaseURL = config.BaseURL
	settings.HTTPClient = wire{&http.Client{
		Transport: transport,
		// Clinical text goes to the server that the lead was shown, and to no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return &Client{Config: config, api: openai.NewClientWithConfig(settings), turn: turn, inFlight: make(chan struct{}, config.InFlight)}
}

// zero stands for a temperature of 0, which go-openai would leave out, so that
// servers would sample at 1. It must not be sent as it is: llama.cpp divides by
// it, overflows, and writes nonsense.
const zero = math.SmallestNonzeroFloat32

// wire does to requests and responses what go-openai has no setting for.
type wire struct{ client *http.Client }

func (w wire) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	body = bytes.Replace(body, []byte(`,"temperature":1e-45`), []byte(`,"temperature":0`), 1)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))

	response, err := w.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 3 { // go-openai would take it for a success
		response.Body.Close()
		return nil, &failure{status: response.StatusCode}
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	return response, nil
}

// retry makes a call until it succeeds or is not worth repeating. The error is
// a *failure, unless it is the context's or the rate limit's own.
func (c *Client) retry(ctx context.Context, call func(context.Context) (http.Header, error)) error {
	var holdOff time.Duration
	for attempt := 0; ; attempt++ {
		wait, err := c.turn(ctx, holdOff)
		if err != nil {
			return err
		}
		if attempt > 0 && holdOff == 0 {
			backoff := c.Backoff << (attempt - 1)
			wait = max(wait, backoff/2+rand.N(backoff+1))
		}
		f := c.attempt(ctx, wait, call)
		if f == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if holdOff = f.retryAfter; !f.transient() || holdOff > longestWait || attempt == attempts-1 {
			return f
		}
	}
}

func (c *Client) attempt(ctx context.Context, wait time.Duration, call func(context.Context) (http.Header, error)) *failure {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	select {
	case c.inFlight <- struct{}{}:
		defer func() { <-c.inFlight }()
	case <-ctx.Done():
		return &failure{}
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	header, err := call(ctx)
	if err == nil {
		return nil
	}
	return classify(err, header)
}

// failure is a call that got no answer, without the server's own words.
type failure struct {
	status     int // 0 if there was no response
	timedOut   bool
	garbled    bool
	noCredit   bool
	filtered   bool
	retryAfter time.Duration
}

func asFailure(err error) *failure {
	f, _ := errors.AsType[*failure](err)
	return f
}

func classify(err error, header http.Header) *failure {
	if f := asFailure(err); f != nil {
		return f
	}
	f := &failure{retryAfter: retryAfter(header)}
	var network net.Error
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		f.status = e.HTTPStatusCode
	} else if e, ok := errors.AsType[*openai.APIError](err); ok {
		f.status = e.HTTPStatusCode
		f.noCredit = e.Type == "insufficient_quota" || e.Code == "insufficient_quota"
		f.filtered = e.Code == "content_filter"
	} else if errors.As(err, &network) && network.Timeout() {
		f.timedOut = true
	} else if header != nil {
		f.garbled = true
	} else if _, sent := errors.AsType[*url.Error](err); !sent {
		f.status = http.StatusBadRequest // go-openai refuses settings that it knows a model to lack
	}
	return f
}

func retryAfter(header http.Header) time.Duration {
	seconds := 0.0
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, 1e6) * float64(time.Second))
}

func (f *failure) transient() bool {
	switch f.status {
	case 0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return !f.noCredit
	}
	return f.status >= 500
}

// rejected reports that the server will not take the request as it is written.
func (f *failure) rejected() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusRequestEntityTooLarge || f.status == http.StatusUnprocessableEntity
}

// ofServer reports a failure that no question could have caused.
func (f *failure) ofServer() bool {
	return f.noCredit || f.status == http.StatusTooManyRequests || !f.transient() && !f.rejected()
}

func (f *failure) Error() string {
	switch {
	case f.timedOut:
		return "did not answer in time"
	case f.garbled:
		return "sent a malformed response"
	case f.status == 0:
		return "could not be reached"
	}
	return fmt.Sprintf("answered %d %s", f.status, http.StatusText(f.status))
}

// explain turns a failure into a fault that says what to do about it.
func (c *Client) explain(err error) error {
	f := asFailure(err)
	if f == nil {
		return err
	}
	advice := "Check that it is running, and RUBRIC_LLM_BASE_URL."
	switch {
	case f.noCredit || f.status == http.StatusPaymentRequired:
		return fault.Conflict("The account at %s has run out of credit.", c.Server())
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden:
		advice = "Check RUBRIC_LLM_API_KEY."
	case f.status == http.StatusTooManyRequests:
		advice = "Wait, or lower RUBRIC_LLM_CALLS_PER_MINUTE."
	case f.timedOut:
		advice = "Lower RUBRIC_LLM_IN_FLIGHT, or raise RUBRIC_LLM_TIMEOUT_SECONDS."
	case !f.transient():
		advice = "Check the model's name and RUBRIC_LLM_BASE_URL, which usually ends in /v1, and test the connection."
	}
	return fault.Conflict("The language model's server at %s %s. %s", c.Server(), f, advice)
}
