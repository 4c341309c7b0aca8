package observe

import "github.com/weft/weft"

type protocolTraffic struct {
	name           string
	sent, received weft.Count
}

func byProtocol(c weft.Counters) []protocolTraffic {
	return []protocolTraffic{
		{"inline", c.Sent.Inline, c.Received.Inline},
		{"push", c.Sent.Push, c.Received.Push},
		{"rendezvous", c.Sent.Rendezvous, c.Received.Rendezvous},
		{"put", c.Sent.Put, c.Received.Put},
		{"get", c.Sent.Get, c.Received.Get},
		{"atomic", c.Sent.Atomic, c.Received.Atomic},
	}
}
