//! The parts of Perfetto's messages that the tests look at.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct File {
    #[prost(message, repeated, tag = "1")]
    pub packets: Vec<Packet>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Packet {
    #[prost(message, optional, tag = "1")]
    pub bundle: Option<Bundle>,
    #[prost(uint64, optional, tag = "8")]
    pub time: Option<u64>,
    #[prost(message, optional, tag = "11")]
    pub slice: Option<Slice>,
    #[prost(message, optional, tag = "60")]
    pub track: Option<Track>,
    #[prost(message, optional, tag = "66")]
    pub sample: Option<Sample>,
    #[prost(uint32, optional, tag = "98")]
    pub machine: Option<u32>,
    #[prost(bytes, optional, tag = "50")]
    pub compressed: Option<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Bundle {
    #[prost(uint32, optional, tag = "1")]
    pub cpu: Option<u32>,
    #[prost(message, repeated, tag = "2")]
    pub events: Vec<Event>,
    #[prost(bool, optional, tag = "3")]
    pub lost: Option<bool>,
    #[prost(message, repeated, tag = "11")]
    pub described: Vec<Described>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Described {
    #[prost(uint32, optional, tag = "1")]
    pub payload: Option<u32>,
    #[prost(message, optional, tag = "2")]
    pub event: Option<Named>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Named {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Event {
    #[prost(uint64, optional, tag = "1")]
    pub time: Option<u64>,
    #[prost(uint32, optional, tag = "2")]
    pub pid: Option<u32>,
    #[prost(message, optional, tag = "4")]
    pub switch: Option<Switch>,
    #[prost(message, optional, tag = "20")]
    pub waking: Option<Named>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Switch {
    #[prost(int32, optional, tag = "2")]
    pub prev: Option<i32>,
    #[prost(int64, optional, tag = "4")]
    pub state: Option<i64>,
    #[prost(int32, optional, tag = "6")]
    pub next: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Slice {
    #[prost(uint32, optional, tag = "9")]
    pub kind: Option<u32>,
    #[prost(uint64, optional, tag = "11")]
    pub track: Option<u64>,
    #[prost(string, optional, tag = "23")]
    pub name: Option<String>,
    #[prost(message, repeated, tag = "4")]
    pub arguments: Vec<Argument>,
    #[prost(double, optional, tag = "44")]
    pub value: Option<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Argument {
    #[prost(string, optional, tag = "10")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "6")]
    pub text: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Track {
    #[prost(uint64, optional, tag = "1")]
    pub uuid: Option<u64>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<Thread>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Thread {
    #[prost(int32, optional, tag = "1")]
    pub pid: Option<i32>,
    #[prost(int32, optional, tag = "2")]
    pub tid: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sample {
    #[prost(uint64, optional, tag = "4")]
    pub stack: Option<u64>,
}
