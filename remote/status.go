package remote

import "strconv"

// ResponseStatusCode is the outcome of a spawn.
type ResponseStatusCode int32

// The outcomes. ResponseStatusCodeMAX is one past the last.
const (
	ResponseStatusCodeOK ResponseStatusCode = iota
	ResponseStatusCodeUNAVAILABLE
	ResponseStatusCodeTIMEOUT
	ResponseStatusCodePROCESSNAMEALREADYEXIST
	ResponseStatusCodeERROR
	ResponseStatusCodeDeadLetter
	ResponseStatusCodeMAX
)

// What [ResponseStatusCode.AsError] returns.
var (
	ErrUnAvailable             = &ResponseError{ResponseStatusCodeUNAVAILABLE}
	ErrTimeout                 = &ResponseError{ResponseStatusCodeTIMEOUT}
	ErrProcessNameAlreadyExist = &ResponseError{ResponseStatusCodePROCESSNAMEALREADYEXIST}
	ErrUnknownError            = &ResponseError{ResponseStatusCodeERROR}
	ErrDeadLetter              = &ResponseError{ResponseStatusCodeDeadLetter}
)

var statuses = [ResponseStatusCodeMAX]struct {
	name string
	err  *ResponseError
}{
	{"OK", nil},
	{"UNAVAILABLE", ErrUnAvailable},
	{"TIMEOUT", ErrTimeout},
	{"PROCESSNAMEALREADYEXIST", ErrProcessNameAlreadyExist},
	{"ERROR", ErrUnknownError},
	{"DeadLetter", ErrDeadLetter},
}

func (c ResponseStatusCode) known() bool { return c >= 0 && c < ResponseStatusCodeMAX }

// ToInt32 returns the code as [ActorPidResponse] holds it.
func (c ResponseStatusCode) ToInt32() int32 { return int32(c) }

// String returns the constant's name.
func (c ResponseStatusCode) String() string {
	if !c.known() {
		return "ResponseStatusCode-" + strconv.Itoa(int(c))
	}
	return "ResponseStatusCode" + statuses[c].name
}

// AsError returns the code's error, or a nil pointer for ResponseStatusCodeOK.
func (c ResponseStatusCode) AsError() *ResponseError {
	if !c.known() {
		return &ResponseError{c}
	}
	return statuses[c].err
}

// ResponseError is a [ResponseStatusCode] as an error.
type ResponseError struct{ Code ResponseStatusCode }

func (e *ResponseError) Error() string {
	if e == nil {
		return "nil"
	}
	return e.Code.String()
}
