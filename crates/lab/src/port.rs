//! Free loopback ports that concurrent labs cannot take from each other.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

/// Below the range from which kernels pick the ports of outgoing connections.
const CANDIDATES: Range<u16> = 15000..30000;

/// A TCP port of 127.0.0.1 that is free for a child process to bind, also again after a restart. Shown as `127.0.0.1:N`.
pub struct Port {
    address: SocketAddr,
    /// The UDP port of the same number is the lock: it excludes every other lab, and dies with this process.
    _claim: UdpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        for _ in CANDIDATES {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, fastrand::u16(CANDIDATES)));
            if let Ok(claim) = UdpSocket::bind(address)
                && TcpListener::bind(address).is_ok()
            {
                return Self { address, _claim: claim };
            }
        }
        panic!("no port of 127.0.0.1 in {CANDIDATES:?} is free");
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The status of a plain HTTP GET, or `None` if nothing answers.
    pub fn probe(&self, path: &str) -> Option<u16> {
        crate::http::get(&format!("http://{self}{path}")).ok().map(|reply| reply.status)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}
