//! Who may ask: the `Host`, the `Origin` and the token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;

use super::{Refusal, Serve, secret};
use crate::Usage;

pub struct Access {
    pub is_https: bool,
    pub token: Option<String>,
    is_loopback: bool,
    names: Vec<String>,
}

impl Access {
    pub fn new(args: &Serve, bound: IpAddr) -> anyhow::Result<Self> {
        let is_loopback = bound.to_canonical().is_loopback();
        let token = match std::env::var_os("IMGTRANS_TOKEN").filter(|token| !token.is_empty()) {
            Some(token) => Some(sound_token(&token.to_string_lossy())?),
            // A name on loopback means a proxy, which brings other machines' requests.
            None if !is_loopback || !args.name.is_empty() => Some(secret()?),
            None => None,
        };
        let names = args.name.iter().cloned().chain(["localhost".into(), args.host.clone()]).collect();
        Ok(Self { is_https: !is_loopback || args.cert.is_some(), token, is_loopback, names })
    }

    /// Any web site can point a name of its own at this machine, and would then count as the page's origin. It cannot
    /// do so with an address. The port is free, because tunnels change it.
    fn knows(&self, authority: &Authority) -> bool {
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => !self.is_loopback || address.to_canonical().is_loopback(),
            Err(_) => self.names.iter().any(|name| name.eq_ignore_ascii_case(authority.host())),
        }
    }

    /// A proxy may add HTTPS in front of this server, but none takes it away.
    fn is_own_origin(&self, origin: &str, authority: &Authority) -> bool {
        let rest = origin.strip_prefix("https://").or(origin.strip_prefix("http://").filter(|_| !self.is_https));
        rest.is_some_and(|rest| *authority == *rest)
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.token else { return true };
        let offered = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        offered.is_some_and(|(scheme, offered)| {
            scheme.eq_ignore_ascii_case("bearer") && offered.trim().as_bytes().ct_eq(token.as_bytes()).into()
        })
    }
}

/// The token goes into an address and a header as it is.
fn sound_token(token: &str) -> Result<String, Usage> {
    if token.len() >= 16 && token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Ok(token.to_owned());
    }
    Err(Usage("IMGTRANS_TOKEN must be 16 or more letters, digits, hyphens and underscores".into()))
}

pub async fn check_site(State(access): State<Arc<Access>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let headers = request.headers();
    let authority = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(authority) = authority.filter(|authority| access.knows(authority)) else {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "this server does not go by that Host; --name adds a name"));
    };
    let mut origins = headers.get_all(ORIGIN).iter().map(|origin| origin.to_str().unwrap_or_default());
    if !origins.all(|origin| access.is_own_origin(origin, &authority)) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "pages from another Origin may not use this server"));
    }
    Ok(next.run(request).await)
}

pub async fn check_token(State(access): State<Arc<Access>>, request: Request, next: Next) -> Result<Response, Refusal> {
    if !access.has_token(request.headers()) {
        let message = "send the token that the server printed, as `Authorization: Bearer TOKEN`";
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, message));
    }
    Ok(next.run(request).await)
}
