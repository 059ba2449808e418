package fake

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"
)

// listen starts the proxy, and behind it the one server that plays all the origins.
func (p *Provider) listen() error {
	caCert, leaf, err := newCertificates()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.caCert, p.address = caCert, listener.Addr().String()
	tunnels := tunnelListener{listener.Addr(), make(chan net.Conn), make(chan struct{})}
	quiet := log.New(io.Discard, "", 0) // killed hosts break handshakes
	p.origins = &http.Server{Handler: http.HandlerFunc(p.serveOrigin), ErrorLog: quiet}
	p.proxy = &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		p.serveProxy(w, in, tunnels)
	})}
	go func() {
		_ = p.origins.Serve(tls.NewListener(tunnels, &tls.Config{Certificates: []tls.Certificate{leaf}}))
	}()
	go func() { _ = p.proxy.Serve(listener) }()
	return nil
}

func (p *Provider) serveProxy(w http.ResponseWriter, in *http.Request, tunnels tunnelListener) {
	r := Request{Kind: Refused, Host: in.URL.Hostname(), Header: in.Header}
	if in.Method != http.MethodConnect || in.URL.Port() != "443" || !slices.Contains(hosts, r.Host) {
		body, _ := readBody(in) // as much as arrived is worth recording
		r.Path, r.Body = in.URL.RequestURI(), string(body)
		respond(in.Context(), w, r, p.decide(r))
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	if !p.admit(conn) {
		r.Kind = Offline
		p.decide(r)
		conn.Close()
		return
	}
	fmt.Fprint(conn, "HTTP/1.1 200 Connection Established\r\n\r\n")
	select {
	case tunnels.conns <- conn:
	case <-tunnels.closed:
		conn.Close()
	}
}

func (p *Provider) admit(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.offline {
		p.tunnels[conn] = true
	}
	return !p.offline
}

// tunnelListener hands the proxy's tunnels to the origin server.
type tunnelListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
}

func (l tunnelListener) Addr() net.Addr { return l.address }

func (l tunnelListener) Close() error {
	close(l.closed)
	return nil
}

func (l tunnelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// newCertificates makes a CA, and a certificate for all the origins. No key leaves the process.
func newCertificates() (caPEM []byte, leaf tls.Certificate, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, leaf, err
	}
	from, to := time.Now().Add(-time.Hour), time.Now().Add(week)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "pi-valet test CA"}, NotBefore: from, NotAfter: to,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	caDER, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err != nil {
		return nil, leaf, err
	}
	leafDER, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: "fake provider"}, NotBefore: from, NotAfter: to,
		DNSNames: hosts, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca, key.Public(), key)
	caPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER})
	return caPEM, tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: key}, err
}
