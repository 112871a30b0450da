//! What Android's simpleperf stores otherwise than perf: formats and kernel symbols as records
//! before the first sample, and event names in a feature of its own.

use tep_core::text::until_nul;

use super::frames::{Frame, Frames};
use super::{Opening, features, record};
use crate::reader::{Reader, text};
use crate::{Result, limits};

const KERNEL_SYMBOLS: u32 = 32769;
/// A piece of a record that is too long for a header's 16 bits, and the end of such pieces.
const PIECE: u32 = 32772;
const END_OF_PIECES: u32 = 32773;
const TRACING_DATA: u32 = 32777;

impl Opening {
    /// Reads pairs of strings, each a key and its value.
    pub(super) fn read_meta_info(&mut self, mut reader: Reader) -> Result<()> {
        let bytes = reader.take(limits::SECTION.check(reader.remaining(), reader.place())?)?;
        let mut strings = bytes.split(|byte| *byte == 0);
        while let Some((key, value)) = strings.next().zip(strings.next()) {
            match key {
                b"simpleperf_version" => {
                    self.info.recorder = Some(format!("simpleperf {}", text(value)));
                }
                // A line for each attribute: its name, its type and its config.
                b"event_type_info" => {
                    for (index, line) in value.split(|byte| *byte == b'\n').enumerate() {
                        let name = line.rsplitn(3, |byte| *byte == b',').nth(2).unwrap_or_default();
                        limits::NAME.check(name.len() as u64, reader.place())?;
                        self.attrs.rename_nth(index, text(name));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the records before the first sample. A pass reports damage in their framing.
    pub(super) fn read_leading_records(&mut self, mut frames: Frames, file: &Reader) -> Result<()> {
        let (mut joined, mut start) = (Vec::new(), None);
        while let Ok(Some(frame)) = frames.next() {
            match frame.kind {
                record::SAMPLE => break,
                PIECE => {
                    let start = *start.get_or_insert(frame.place);
                    limits::SECTION.check((joined.len() + frame.body().len()) as u64, start)?;
                    joined.extend_from_slice(frame.body());
                }
                END_OF_PIECES => {
                    let place = start.take().unwrap_or(frame.place);
                    let whole = Frame::new(file.order, place, std::mem::take(&mut joined).into());
                    self.read_leading_record(&whole, file)?;
                }
                _ => self.read_leading_record(&frame, file)?,
            }
        }
        Ok(())
    }

    fn read_leading_record(&mut self, frame: &Frame, file: &Reader) -> Result<()> {
        let content = || {
            let mut reader = Reader::piece(&frame.bytes, frame.place, file.order, features::PART);
            reader.skip(8)?;
            reader.counted(4, limits::SECTION)
        };
        let has_formats = frame.kind == TRACING_DATA || frame.holds_tracing_data();
        if frame.kind == KERNEL_SYMBOLS {
            self.metadata.tables.more_kallsyms = Some((frame.place, until_nul(&content()?).into()));
        } else if has_formats && self.metadata.tables.joined.is_none() {
            let content = content()?;
            self.metadata.tables.joined = Some((frame.place, content.to_vec()));
            let reader = Reader::piece(&content, frame.place, file.order, features::PART);
            self.read_tracing_data(reader)?;
        }
        Ok(())
    }
}
