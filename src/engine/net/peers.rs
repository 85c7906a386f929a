//! A set of peers, by their addresses.

use ipnet::IpNet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

#[derive(Default)]
pub struct Peers(Vec<IpNet>);

impl Peers {
    /// Each range has a prefix length, as in `10.0.0.0/8`.
    pub fn parse(ranges: &[String]) -> Result<Self, ipnet::AddrParseError> {
        ranges.iter().map(|range| range.parse()).collect::<Result<_, _>>().map(Self)
    }

    /// The peer of a Unix socket counts as loopback. An IPv4 address is also matched in its IPv6 form.
    pub fn contains(&self, peer: Option<SocketAddr>) -> bool {
        let address = peer.map_or(Ipv4Addr::LOCALHOST.into(), |peer| peer.ip().to_canonical());
        let mapped = if let IpAddr::V4(address) = address { address.to_ipv6_mapped().into() } else { address };
        self.0.iter().any(|range| range.contains(&address) || range.contains(&mapped))
    }
}
