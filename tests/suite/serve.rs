//! The HTTP API of `imgtrans serve`, and its guards.

use crate::common;
use crate::serving;

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

use common::{Run, imgtrans, sample};
use imgtrans::image::{RgbImage, imageops};
use imgtrans::picture::{Format, Picture};
use serde_json::{Value, json};
use serving::{JSON, Server, agent, encode, eventually, frame};
use tempfile::TempDir;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const TRANSLATE: &str = "POST /v1/translate?to=es";
const EXIT: &str = "Salida de emergencia";

fn read(name: &str) -> Vec<u8> {
    fs::read(sample(name)).unwrap()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/fixtures/pictures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn block<'a>(row: &'a Value, text: &str) -> Option<&'a Value> {
    row["blocks"].as_array().unwrap().iter().find(|block| block["text"] == text)
}

/// All that the server says before it closes the connection.
fn rest(mut stream: TcpStream) -> String {
    let mut text = Vec::new();
    // A close with input unread is a reset.
    if let Err(error) = stream.read_to_end(&mut text) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&text).into_owned()
}

#[test]
fn the_answers_are_those_of_the_command_line() {
    let (server, photo, folder) = (Server::start(&[]), read("car-park.jpg"), TempDir::new().unwrap());
    let output = folder.path().join("out.jpg");
    let run = Run::of(imgtrans().arg(sample("car-park.jpg")).args(["--to", "es", "--json", "-o"]).arg(&output));
    let expected = &run.succeeded().rows()[0];

    let row = server.ask(TRANSLATE, &[("Accept", "application/json, text/plain, */*")], &photo).json(200);
    assert_eq!(block(&row, "Emergency exit").unwrap()["translation"], EXIT);
    assert!(row.as_object().unwrap().keys().eq(expected.as_object().unwrap().keys()), "{row}");
    assert_eq!(row["blocks"], expected["blocks"]);
    let picture = server.ask(TRANSLATE, &[("Accept", "application/json;q=0.2, image/*")], &photo).is(200, "image/jpeg");
    assert!(picture.body == fs::read(output).unwrap());

    let erased = server.ask(&format!("{TRANSLATE}&from=en&erase_only=true&format=png"), &[], &photo);
    let again = server.ask(TRANSLATE, &[JSON], &erased.is(200, "image/png").body).json(200);
    assert!(block(&again, "Emergency exit").or(block(&again, EXIT)).is_none(), "{again}");
    server.ask(TRANSLATE, &[], &fixture("camera.heic")).is(200, "image/jpeg");
}

#[test]
fn bad_requests_get_json_and_a_fitting_status() {
    let server = Server::start(&["--max-megabytes", "1", "--max-megapixels", "1"]);
    let photo = read("car-park.jpg");
    for (line, status, saying) in [
        ("POST /v1/translate", 400, "missing field `to`"),
        ("POST /v1/translate?to=klingon", 400, "unknown language"),
        ("POST /v1/translate?to=es&form=en", 400, "unknown field `form`"),
        ("POST /v1/translate?to=es&format=pdf", 400, "format is one of"),
        ("POST /v1/translate?to=es&original=true", 400, "multipart/form-data"),
        ("POST /v1/translate?to=pl", 422, "not installed"),
        ("POST /v1/live?to=pl", 422, "not installed"),
        ("POST /v1/live/unknown", 404, "no such live session"),
        ("POST /v1/live/%ff", 400, "UTF-8"),
        ("GET /v1/translate?to=es", 405, "method"),
        ("GET /Cargo.toml", 404, "nothing"),
    ] {
        server.ask(line, &[], &photo).refused(status, saying);
    }
    server.ask(TRANSLATE, &[], b"").refused(400, "empty");
    server.ask(TRANSLATE, &[], b"plain words").refused(415, "not a picture");
    server.ask(TRANSLATE, &[], &photo[..photo.len() / 2]).refused(422, "cut short");
    server.ask(TRANSLATE, &[], &fixture("pages.tiff")).refused(422, "several pages");
    for format in [Format::Png, Format::Jpeg, Format::WebP, Format::Tiff, Format::Gif] {
        server.ask(TRANSLATE, &[], &encode(RgbImage::new(1001, 1000), format)).refused(413, "limit is 1 megapixels");
    }
    // Far more than the sockets' buffers hold, so the client is still sending when it is refused.
    server.ask(TRANSLATE, &[], &vec![0; 30_000_000]).refused(413, "limit is 1 MB");
    server.ask(TRANSLATE, &[("Transfer-Encoding", "chunked")], &vec![0; 1_000_001]).refused(413, "limit is 1 MB");
    server.ask(TRANSLATE, &[], &photo).is(200, "image/jpeg");
}

#[test]
fn other_sites_are_refused() {
    let server = Server::start(&[]);
    assert_eq!(server.token, None);
    for host in ["localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:8765"] {
        server.ask("GET /v1/languages", &[("Host", host), ("Origin", &format!("http://{host}"))], b"").json(200);
    }
    for host in ["site.example", "localhost.example:8765", "127.0.0.1.example", "192.0.2.1"] {
        server.ask("GET /", &[("Host", host)], b"").refused(403, "Host");
    }
    assert!(rest(server.begin("GET / HTTP/1.0\r\n\r\n")).contains(" 403 "));
    for origin in ["http://site.example", "null", "http://127.0.0.1:1", &format!("{}.example", server.origin)] {
        server.ask(TRANSLATE, &[("Origin", origin)], b"").refused(403, "Origin");
    }
    let page = server.ask("GET /", &[], b"").is(200, "text/html; charset=utf-8");
    assert!(page.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn beyond_loopback_it_takes_https_and_a_token() {
    let server = Server::start(&["--host", "0.0.0.0"]);
    assert!(server.origin.starts_with("https://"));
    let token = server.token.as_ref().unwrap();
    for line in [TRANSLATE, "GET /v1/languages", "POST /v1/live?to=es", "POST /v1/live/0", "DELETE /v1/live/0"] {
        server.ask(line, &[], b"").refused(401, "token");
    }
    for wrong in ["Bearer ", &format!("Bearer {}", &token[1..]), &format!("Basic {token}")] {
        server.ask(TRANSLATE, &[("Authorization", wrong)], b"").refused(401, "token");
    }
    let bearer = ("Authorization", &*format!("Bearer {token}"));
    server.ask(TRANSLATE, &[bearer, ("Host", "site.example")], b"").refused(403, "Host");
    server.ask(TRANSLATE, &[bearer, ("Origin", &server.origin.replace("https", "http"))], b"").refused(403, "Origin");
    server.ask(TRANSLATE, &[bearer, ("Origin", &server.origin)], &read("bilingual.png")).is(200, "image/png");
    assert!(!rest(server.begin("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")).contains("HTTP"));

    let proxied = Server::start(&["--name", "signs.example"]);
    assert!(proxied.token.is_some() && proxied.token != server.token);
    proxied
        .ask(TRANSLATE, &[("Host", "signs.example"), ("Origin", "https://signs.example")], b"")
        .refused(401, "token");
}

#[test]
fn the_operator_can_bring_a_certificate_and_a_token() {
    let folder = TempDir::new().unwrap();
    let save = |name: &str, pem: String| {
        fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let (cert, key) = (save("cert.pem", own.cert.pem()), save("key.pem", own.signing_key.serialize_pem()));
    let flags = ["--host", "0.0.0.0", "--cert", &cert, "--key", &key];
    let mut server = Server::of(imgtrans().env("IMGTRANS_TOKEN", "correct-horse-battery"), &flags);
    let roots = RootCerts::new_with_certs(&[Certificate::from_der(own.cert.der()).to_owned()]);
    server.agent = agent(TlsConfig::builder().root_certs(roots));
    server.ask("GET /v1/languages", &[("Authorization", "Bearer correct-horse-battery")], b"").json(200);

    let other = save("other.pem", rcgen::KeyPair::generate().unwrap().serialize_pem());
    let serve = |flags: &[&str]| Run::of(imgtrans().args(["serve", "--port", "0"]).args(flags));
    serve(&["--cert", &cert, "--key", &other]).failed(2, "cannot use this certificate");
    serve(&["--cert", &key, "--key", &key]).failed(2, "no certificate");
    serve(&["--cert", &cert, "--key", &cert]).failed(2, "no unencrypted private key");
    Run::of(imgtrans().env("IMGTRANS_TOKEN", "short").args(["serve", "--port", "0"])).failed(2, "IMGTRANS_TOKEN");
    Run::of(imgtrans().args(["serve", "--port", &server.port().to_string()])).failed(1, "cannot listen");
}

#[test]
fn a_request_downloads_only_when_the_operator_allows_it() {
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    mirror.set_nonblocking(true).unwrap();
    // A failed download leaves a note in the store, so this test has a store of its own.
    let home = common::mirror::own_home();
    let online = |flags| {
        let mut command = common::imgtrans_in(home.path());
        command.env("IMGTRANS_OFFLINE", "0").env("IMGTRANS_MIRROR", format!("http://{}", mirror.local_addr().unwrap()));
        Server::of(command.env("NO_PROXY", "127.0.0.1"), flags)
    };
    let offers_polish = |server: &Server| {
        let list = server.ask("GET /v1/languages", &[], b"").json(200);
        list["languages"].as_array().unwrap().iter().any(|row| row["code"] == "pl" && row["to"] == true)
    };
    let photo = read("bilingual.png");

    let server = online(&[]);
    assert!(!offers_polish(&server));
    server.ask("POST /v1/translate?to=pl", &[], &photo).refused(422, "downloads are turned off");
    let row = server.ask("POST /v1/translate?to=es&from=ko", &[JSON], &photo).json(200);
    assert!(row["blocks"][0]["reason"].as_str().unwrap().contains("downloads are turned off"), "{row}");
    assert!(mirror.accept().is_err());

    let server = online(&["--allow-downloads"]);
    assert!(offers_polish(&server));
    std::thread::scope(|scope| {
        scope.spawn(|| server.ask("POST /v1/translate?to=pl", &[], &photo).refused(422, "could not be fetched"));
        drop(eventually("a download", || mirror.accept().ok()));
    });
}

#[test]
fn a_full_queue_answers_503_until_a_client_leaves() {
    let server = Server::start(&["--queue", "1", "--timeout", "600"]);
    let first = server.begin_upload(1000);
    let refusal = server.ask(TRANSLATE, &[], &vec![0; 30_000_000]);
    assert_eq!(refusal.headers["retry-after"], "1");
    refusal.refused(503, "busy");
    assert_eq!(server.ask("GET /", &[], b"").status, 200);
    drop(first);
    let photo = read("bilingual.png");
    eventually("a place", || Some(server.ask(TRANSLATE, &[], &photo)).filter(|reply| reply.status != 503))
        .is(200, "image/png");
}

#[test]
fn slow_clients_are_dropped() {
    let server = Server::start(&["--queue", "1", "--timeout", "2"]);
    let (silent, unfinished) = (server.begin(""), server.begin("GET / HTTP/1.1\r\nHost: loc"));
    let mut dripping = server.begin_upload(100_000);
    dripping.set_nonblocking(true).unwrap();
    eventually("the upload to be cut off", || dripping.write(b"0").and_then(|_| dripping.peek(&mut [0])).ok());
    dripping.set_nonblocking(false).unwrap();
    assert!(rest(dripping).starts_with("HTTP/1.1 408"));
    assert_eq!([rest(silent), rest(unfinished)], ["", ""]);

    // This client never reads an answer that is too large for the sockets' buffers.
    let large = encode(RgbImage::new(3000, 3000), Format::Bmp);
    let mut deaf = server.begin_upload(large.len());
    deaf.write_all(&large).unwrap();
    eventually("a place", || Some(server.ask(TRANSLATE, &[], b"")).filter(|reply| reply.status != 503));
    assert!(rest(deaf).len() < large.len());
}

#[test]
fn sixteen_clients_get_their_own_answers_or_503() {
    let signs = [("car-park.jpg", "Emergency exit"), ("platform.jpg", "Ausgang"), ("menu.jpg", "Menu du jour")];
    let clients: Vec<_> = (0..16)
        .map(|client| {
            let ((name, text), width) = (signs[client % 3], 640 + 4 * client as u32);
            let scene = Picture::open(sample(name)).unwrap();
            let photo = encode(imageops::thumbnail(scene.rgb(), width, width / 4 * 3), Format::Jpeg);
            (format!("POST /v1/translate?to={}", ["es", "it"][client % 2]), photo, width, text)
        })
        .collect();
    for queue in ["16", "3"] {
        let (server, start, refused) = (Server::start(&["--queue", queue]), Barrier::new(16), AtomicUsize::new(0));
        let until_served = |line: &str, photo: &[u8]| {
            eventually("a place", || match server.ask(line, &[JSON], photo) {
                reply if reply.status == 503 => {
                    refused.fetch_add(1, Ordering::Relaxed);
                    reply.refused(503, "busy");
                    None
                }
                reply => Some(reply.json(200)),
            })
        };
        let rows: Vec<Value> = std::thread::scope(|scope| {
            let threads = clients.iter().map(|(line, photo, ..)| {
                scope.spawn(|| {
                    start.wait();
                    until_served(line, photo)
                })
            });
            threads.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let refusals = refused.load(Ordering::Relaxed);
        println!("--queue {queue}: all 16 served, after {refusals} refusals");
        assert!(queue != "16" || refusals == 0);
        for ((line, photo, width, text), row) in clients.iter().zip(rows) {
            assert!(row["width"] == *width && block(&row, text).is_some(), "{row}");
            assert_eq!(row["blocks"], until_served(line, photo)["blocks"]);
        }
    }
}

#[test]
fn a_live_session_tracks_its_blocks_and_sessions_are_bounded() {
    let server = Server::start(&["--live-sessions", "1", "--timeout", "600"]);
    let open = || server.ask("POST /v1/live?to=es", &[], b"");
    let path = format!("/v1/live/{}", open().json(201)["id"].as_str().unwrap());
    open().refused(503, "live views");

    let (line, still) = (format!("POST {path}"), frame(0));
    let first = server.ask(&line, &[JSON], &still).json(200);
    assert_eq!([&first["frame"], &first["width"], &first["blocks"]], [&json!(0), &json!(960), &json!([])]);
    let exit = |frame: &[u8]| block(&server.ask(&line, &[JSON], frame).json(200), "Emergency exit").cloned();
    let before = eventually("the sign to be read", || exit(&still));
    server.ask(&line, &[], b"plain words").refused(415, "not a picture");
    server.ask(&line, &[], &encode(RgbImage::new(3001, 3000), Format::Png)).refused(413, "9 megapixels");
    let after = exit(&frame(10)).unwrap();
    let left = |block: &Value| block["lines"][0]["quad"][0][0].as_f64().unwrap();
    assert!((left(&before) - left(&after) - 10.0).abs() < 1.5, "{before} {after}");
    assert_eq!([&after["id"], &after["translation"]], [&before["id"], &json!(EXIT)]);
    let painted = server.ask(&line, &[], &frame(10)).is(200, "image/jpeg");
    assert!(block(&server.ask(TRANSLATE, &[JSON], &painted.body).json(200), EXIT).is_some());

    assert_eq!(server.ask(&format!("DELETE {path}"), &[], b"").status, 204);
    server.ask(&line, &[], &still).refused(404, "no such live session");
    open().json(201);
}

#[test]
fn an_idle_live_session_makes_room() {
    let server = Server::start(&["--live-sessions", "1", "--timeout", "1"]);
    let open = || server.ask("POST /v1/live?to=es", &[], b"");
    let line = format!("POST /v1/live/{}", open().json(201)["id"].as_str().unwrap());
    eventually("room", || Some(open()).filter(|reply| reply.status != 503)).json(201);
    server.ask(&line, &[], &frame(0)).refused(404, "idle");
}
