//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import "fmt"

var statusTexts = map[Status]string{
	Success:              "success",
	LocalLength:          "the local buffer has the wrong length",
	LocalOperation:       "the queue pair cannot do this operation",
	LocalProtection:      "the local key does not cover the buffer",
	Flushed:              "flushed from a broken queue pair",
	BadResponse:          "the peer's response makes no sense",
	LocalAccess:          "the local buffer denies this access",
	RemoteInvalidRequest: "the peer found the request invalid",
	RemoteAccess:         "the peer refused the key or the range",
	RemoteOperation:      "the peer could not complete the operation",
	RetryExceeded:        "the peer did not answer any retry",
	ReceiverNotReady:     "the peer had no receive buffer",
	RemoteAbort:          "the peer aborted the operation",
	Fatal:                "the device failed",
	ResponseTimeout:      "the response timed out",
	GeneralError:         "the device gave no cause",
}

// Error has the number too, since that is what vendors' manuals list.
func (s Status) Error() string {
	if text, known := statusTexts[s]; known {
		return fmt.Sprintf("%s (completion status %d)", text, uint32(s))
	}
	return fmt.Sprintf("completion status %d", uint32(s))
}
