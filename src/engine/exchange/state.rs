//! The states of an exchange's reply, and every transition between them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Only the engine has the request.
    Received,
    /// JavaScript has it, and has not replied.
    Dispatched,
    /// JavaScript has given the head, and is writing the body.
    Streaming,
    /// The whole reply is given, and JavaScript wants to hear how it ends.
    Watched,
    /// The whole reply is given.
    Replied,
    /// The reply is to be broken off.
    Failed,
    /// Another protocol has the connection, and there will be no reply.
    TakenOver,
    /// The protocol has delivered the reply, or given it up.
    Closed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Dispatch,
    BeginStream,
    EndStream,
    Reply {
        is_watched: bool,
    },
    /// JavaScript is to hear no more of a reply that it has given.
    Unwatch,
    Fail,
    TakeOver,
    Close,
}

impl State {
    /// `None` for an event that cannot happen in this state.
    pub fn after(self, event: Event) -> Option<Self> {
        use {Event::*, State::*};
        Some(match (self, event) {
            (Received, Dispatch) => Dispatched,
            (Received | Dispatched, Reply { is_watched: false }) => Replied,
            (Dispatched, Reply { is_watched: true }) => Watched,
            (Dispatched, BeginStream) => Streaming,
            (Dispatched, TakeOver) => TakenOver,
            (Streaming, EndStream) => Watched,
            (Watched, Unwatch) => Replied,
            (Received | Dispatched | Streaming | Watched | Replied, Fail) => Failed,
            (Closed, _) => return None,
            (_, Close) => Closed,
            _ => return None,
        })
    }

    pub fn awaits_reply(self) -> bool {
        matches!(self, Self::Received | Self::Dispatched)
    }

    /// JavaScript has the request, and must be told if the exchange ends.
    pub fn is_attended(self) -> bool {
        matches!(self, Self::Dispatched | Self::Streaming | Self::Watched)
    }
}
