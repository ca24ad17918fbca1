//! The Arrow schema that pyarrow and polars keep in a file's metadata, and read before Parquet's own.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use menba_model::Result;
use parquet::file::metadata::KeyValue;
use polars_arrow_format::ipc::planus::{self, Builder, ReadAsRoot, Vector};
use polars_arrow_format::ipc::{
    self, Field, FieldRef, Int, Message, MessageHeader, MessageHeaderRef, MessageRef, Schema,
};

use crate::fault::MAX_DEPTH;
use crate::format::parquet::file::corrupt;

const KEY: &str = "ARROW:schema";
/// It comes before the length of a message, except in old files.
const CONTINUATION: [u8; 4] = [0xff; 4];

pub(super) struct ArrowSchema {
    version: ipc::MetadataVersion,
    schema: Schema,
}

impl ArrowSchema {
    pub fn read(pairs: &[KeyValue]) -> Result<Option<Self>> {
        let Some(text) = pairs
            .iter()
            .find(|it| it.key == KEY)
            .and_then(|it| it.value.as_ref())
        else {
            return Ok(None);
        };
        let read = || {
            let bytes = BASE64_STANDARD.decode(text).ok()?;
            let message = bytes
                .strip_prefix(&CONTINUATION)
                .unwrap_or(&bytes)
                .get(4..)?;
            let message = MessageRef::read_as_root(message).ok()?;
            let MessageHeaderRef::Schema(schema) = message.header().ok()?? else {
                return None;
            };
            require_bounded(schema.fields().ok()?, MAX_DEPTH, &mut bytes.len())?;
            Some(Self {
                version: message.version().ok()?,
                schema: schema.try_into().ok()?,
            })
        };
        read()
            .map(Some)
            .ok_or_else(|| corrupt("its Arrow schema is malformed"))
    }

    /// The top-level columns that readers give as categories.
    pub fn categorical(&self) -> impl Iterator<Item = &str> {
        let fields = self.schema.fields.iter().flatten();
        fields
            .filter(|it| it.dictionary.is_some())
            .filter_map(|it| it.name.as_deref())
    }

    pub fn add_integers(&mut self, name: &str) {
        let integer = Int {
            bit_width: 64,
            is_signed: true,
        };
        self.schema.fields.get_or_insert_default().push(Field {
            name: Some(name.into()),
            nullable: false,
            type_: Some(ipc::Type::Int(Box::new(integer))),
            dictionary: None,
            children: Some(Vec::new()),
            custom_metadata: None,
        });
    }

    /// Changes a member of its own metadata, and writes it back among the file's.
    pub fn replace(&mut self, key: &str, value: &str, pairs: &mut [KeyValue]) {
        for pair in self.schema.custom_metadata.iter_mut().flatten() {
            if pair.key.as_deref() == Some(key) {
                pair.value = Some(value.into());
            }
        }
        let message = Message {
            version: self.version,
            header: Some(MessageHeader::Schema(Box::new(self.schema.clone()))),
            body_length: 0,
            custom_metadata: None,
        };
        let mut body = Builder::new().finish(&message, None).to_vec();
        body.resize(body.len().next_multiple_of(8), 0);
        let framed = [&CONTINUATION[..], &(body.len() as u32).to_le_bytes(), &body].concat();
        for pair in pairs.iter_mut().filter(|it| it.key == KEY) {
            pair.value = Some(BASE64_STANDARD.encode(&framed));
        }
    }
}

/// Fields may share their children, so a few bytes could unfold into a vast tree.
fn require_bounded(
    fields: Option<Vector<'_, planus::Result<FieldRef<'_>>>>,
    depth: usize,
    left: &mut usize,
) -> Option<()> {
    for field in fields.into_iter().flatten() {
        *left = left.checked_sub(1)?;
        require_bounded(field.ok()?.children().ok()?, depth.checked_sub(1)?, left)?;
    }
    Some(())
}
