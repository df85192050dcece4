//! Just enough Matroska (RFC 9559) to hand ffmpeg raw frames, each with its own time, which bare pixels cannot carry.

use std::time::Duration;

const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_TYPE: u32 = 0x83;
const DEFAULT_DURATION: u32 = 0x23_e383;
const CODEC_ID: u32 = 0x86;
const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
const UNCOMPRESSED_FOURCC: u32 = 0x2e_b524;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;
const UNKNOWN_SIZE: u64 = (1 << 56) - 1;

/// An element's id, and its size in eight bytes.
fn head(id: u32, size: u64) -> Vec<u8> {
    id.to_be_bytes().into_iter().skip_while(|&byte| byte == 0).chain((1 << 56 | size).to_be_bytes()).collect()
}

fn element(id: u32, content: &[u8]) -> Vec<u8> {
    [&head(id, content.len() as u64), content].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

/// Starts a stream of RGB frames that usually last for `interval`.
pub fn header(width: u32, height: u32, interval: Duration) -> Vec<u8> {
    let video = [
        number(PIXEL_WIDTH, width.into()),
        number(PIXEL_HEIGHT, height.into()),
        element(UNCOMPRESSED_FOURCC, b"RGB\x18"),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        number(DEFAULT_DURATION, interval.as_nanos() as u64),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        element(VIDEO, &video.concat()),
    ];
    [
        element(EBML, &element(DOC_TYPE, b"matroska")),
        head(SEGMENT, UNKNOWN_SIZE),
        element(INFO, &number(TIMESTAMP_SCALE, 1000)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ]
    .concat()
}

/// What goes before the `length` bytes of a frame.
pub fn frame_head(time: Duration, length: usize) -> Vec<u8> {
    // Track 1, at the cluster's own time, a key frame.
    let flags = [0x81, 0, 0, 0x80];
    let block = head(SIMPLE_BLOCK, (flags.len() + length) as u64);
    let start = [&number(TIMESTAMP, time.as_micros() as u64), &block, &flags[..]].concat();
    [head(CLUSTER, (start.len() + length) as u64), start].concat()
}
