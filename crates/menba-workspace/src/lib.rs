//! Keeps a checkout's sources and history.

pub mod capture;
pub mod evidence;
pub mod history;
mod keys;
pub mod listing;
mod progress;
mod settings;
pub mod state_folder;
pub mod tombstones;
mod unlock;
mod workspace;

pub use keys::signing_key;
pub use progress::{Event, Observer};
pub use settings::Settings;
pub use workspace::{LOCAL_WORKSPACE, Workspace, open_blobs};
