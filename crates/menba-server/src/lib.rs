//! menba for people who do not use a terminal: the HTTP API with its pages, a release's data
//! card, and the pipeline as a diagram.

mod api;
mod backend;
mod card;
mod diagram;
mod guard;
mod listen;
mod markup;
mod options;
mod pages;
mod params;
mod reply;

pub use backend::Served;
pub use card::data_card;
pub use diagram::Diagram;
pub use listen::Server;
pub use options::Options;
