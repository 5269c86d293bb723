package session

import (
	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// linkTo says whether d can reach peer's memory, and how.
func (d *device) linkTo(peer *device) (plugins.Peer, bool) {
	for _, link := range d.info.Peers {
		if peer.backend == d.backend && link.Device == peer.id {
			return link, true
		}
	}
	return plugins.Peer{}, false
}

func (s *Session) enablePeerAccess(d, peer *device) error  { return setPeerAccess(d, peer, true) }
func (s *Session) disablePeerAccess(d, peer *device) error { return setPeerAccess(d, peer, false) }

func setPeerAccess(d, peer *device, enabled bool) error {
	switch _, linked := d.linkTo(peer); {
	case !linked:
		return abi.Errorf(abi.ErrInvalidDevice, "%v is not a peer of %v", peer, d)
	case enabled && d.peers[peer]:
		return abi.Errorf(abi.ErrInvalidOperation, "%v already has access to %v", d, peer)
	case !enabled && !d.peers[peer]:
		return abi.Errorf(abi.ErrInvalidOperation, "%v has no access to %v to disable", d, peer)
	}
	_, err := wire.SetPeerAccess.Call(d.backend.Client, wire.PeerAccess{Device: d.id, Peer: peer.id, Enabled: enabled})
	if err == nil {
		d.peers[peer] = enabled
	}
	return err
}

func (s *Session) peerAccessGetInfo(d, peer *device, key abi.PeerInfo, value []byte, sizeRet *uint64) error {
	link, linked := d.linkTo(peer)
	switch key {
	case abi.PeerInfoAccessSupported:
		return answerBool(query{value, sizeRet}, linked)
	case abi.PeerInfoAtomicsSupported:
		return answerBool(query{value, sizeRet}, link.Atomics)
	}
	return unknownKey(key)
}
