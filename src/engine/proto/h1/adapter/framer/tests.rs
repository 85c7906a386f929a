//! However the input is split, the framer passes the same requests.

#[path = "transcript.rs"]
mod transcript;

use super::{Framer, Framing, Step};
use fastrand::Rng;
use transcript::{MAX_HEAD, Transcript, transcribe};

/// A valid request, whose body may look like another.
fn request(random: &mut Rng) -> (Framing, Vec<u8>) {
    let decoy = |random: &mut Rng| &"0\r\n\r\nGET / HTTP/1.1\r\n\n\r\n"[random.usize(..20)..];
    let target = random.choice(["/", "/a?b=c", "*", "http://a/b"]).unwrap();
    let (framing, rest) = match random.u8(..3) {
        0 => (Framing::Length(0), "X-Content-Length: 5\r\n\r\n".into()),
        1 => {
            let body = decoy(random);
            (Framing::Length(body.len() as u64), format!("Content-LENGTH:\t{} \r\n\r\n{body}", body.len()))
        }
        _ => {
            let chunk = |data: &str| format!("{:02X};a=b\r\n{data}\r\n", data.len());
            let chunks: String = (0..random.u8(..4)).map(|_| chunk(decoy(random))).collect();
            let trailers = "A: b\r\n".repeat(random.usize(..3));
            (Framing::Chunked, format!("transfer-encoding: chunked\r\n\r\n{chunks}0\r\n{trailers}\r\n"))
        }
    };
    (framing, format!("PUT {target} HTTP/1.1\r\nHost: a\r\n{rest}").into())
}

fn pipeline(random: &mut Rng) -> (Vec<(Framing, Vec<u8>)>, Vec<u8>) {
    let requests: Vec<_> = (0..random.u8(1..5)).map(|_| request(random)).collect();
    let input = requests.iter().flat_map(|(_, bytes)| [b"\r\n".repeat(random.usize(..2)), bytes.clone()]).flatten();
    let input = input.collect();
    (requests, input)
}

fn assert_any_split_gives(expected: &Transcript, input: &[u8], random: &mut Rng) {
    for most in [1, 3, 40, 400] {
        assert_eq!(&transcribe(input, || random.usize(1..=most)), expected, "{}", input.escape_ascii());
    }
}

#[test]
fn any_split_of_a_pipeline_gives_its_requests() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..300 {
        let (requests, input) = pipeline(random);
        assert_any_split_gives(&Transcript { requests, is_accepted: true }, &input, random);
    }
}

#[test]
fn any_split_of_a_damaged_pipeline_gives_what_the_whole_gives() {
    let (random, mut refused) = (&mut Rng::with_seed(2), 0);
    let long = "x".repeat(MAX_HEAD - 60);
    let insertions = ["", "\n", "\r", "\r\n", " ", "<", "\0", "f", "content-length: 1\r\n", &long];
    for _ in 0..1000 {
        let mut input = pipeline(random).1;
        for _ in 0..random.u8(1..3) {
            let at = random.usize(..input.len());
            input.splice(at..at + random.usize(..2), random.choice(insertions).unwrap().bytes());
        }
        let whole = transcribe(&input, || usize::MAX);
        refused += usize::from(!whole.is_accepted);
        assert_any_split_gives(&whole, &input, random);
    }
    assert!((100..900).contains(&refused), "{refused}");
}

#[test]
fn a_head_that_could_be_read_in_two_ways_never_reaches_hyper() {
    let targets = ["a.example:80", "a.example", "@a.example/", ".a.example://b/", "-a://b/", "1://b/"];
    let others = [
        "GET / HTTP/1.1\n\r\n",
        "GET / HTTP/1.1\r\na: b\n\r\n",
        "GET / HTTP/1.1\r\n\n",
        "PUT / HTTP/1.1\r\nContent-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n",
        "PUT / HTTP/1.1\r\ntransfer-encoding: chunked\r\ncontent-length: x\r\n\r\n",
    ];
    for head in targets.map(|target| format!("GET {target} HTTP/1.1\r\n\r\n")).into_iter().chain(others.map(Into::into))
    {
        assert!(matches!(Framer::new(MAX_HEAD).step(head.as_bytes(), true, None), Step::RefuseHead(_)), "{head:?}");
    }
}
