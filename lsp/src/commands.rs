//! The commands that an editor can ask the server to execute. Each takes one object.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{ExecuteCommandParams, Position, Url};

use crate::editor::Preferences;
use crate::explorer;
use crate::run::Runner;
use crate::session::Session;
use crate::snapshot::Snapshot;

const EXPLORE: &str = "stridewise.explore";
const RUN: &str = "stridewise.run";
const LIST_CONFIGURATIONS: &str = "stridewise.listConfigurations";
pub(crate) const USE_CONFIGURATION: &str = "stridewise.useConfiguration";
pub(crate) const APPLY_EDIT: &str = "stridewise.applyEdit";

pub(crate) const USE_INSTANCE: &str = "stridewise.useInstance";
pub(crate) const ALL: [&str; 6] =
    [EXPLORE, RUN, LIST_CONFIGURATIONS, USE_CONFIGURATION, USE_INSTANCE, APPLY_EDIT];
/// The titles and names of the commands that take an [`At`].
pub(crate) const ON_A_LAYOUT: [(&str, &str); 2] = [("Open in explorer", EXPLORE), ("Run on GPU", RUN)];

/// A place in a document.
#[derive(Deserialize, Serialize)]
pub(crate) struct At {
    pub(crate) uri: Url,
    #[serde(default)]
    pub(crate) position: Position,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

pub(crate) async fn execute(
    session: &Arc<Session>,
    runner: &Arc<Runner>,
    params: ExecuteCommandParams,
) -> Result<Option<Value>> {
    match params.command.as_str() {
        EXPLORE => {
            let (at, snapshot, offset) = locate(session, &params).await?;
            explorer::open(session, &at.uri, &snapshot.target(offset).ok_or_else(nothing_here)?)?;
            Ok(None)
        }
        RUN => {
            let (_, snapshot, offset) = locate(session, &params).await?;
            let lines = [
                snapshot.text.source.position(offset),
                snapshot.target(offset).ok_or_else(nothing_here)?.location.start(),
            ];
            let token = params.work_done_progress_params.work_done_token;
            runner.run(session, snapshot, lines.map(|place| place.line), token).await.map(Some)
        }
        LIST_CONFIGURATIONS => {
            let snapshot = session.snapshot(&argument::<At>(&params)?.uri).await?;
            Ok(snapshot.map(|it| json!({ "names": it.configurations, "active": it.active_configuration() })))
        }
        USE_CONFIGURATION => {
            let configuration = argument::<Named>(&params)?.name;
            let preferences = Preferences { configuration, ..session.state().preferences.clone() };
            session.prefer(preferences);
            Ok(None)
        }
        USE_INSTANCE => {
            let shown = session
                .switch(&argument(&params)?)
                .ok_or_else(|| failure("the kernel has no such instance"))?;
            Ok(Some(json!({ "name": shown })))
        }
        APPLY_EDIT => {
            let answer = session.client.apply_edit(argument(&params)?).await?;
            if answer.applied {
                Ok(None)
            } else {
                Err(failure(answer.failure_reason.as_deref().unwrap_or("the editor did not apply the edit")))
            }
        }
        other => Err(Error::invalid_params(stridewise_host::unknown_word("command", other, &ALL))),
    }
}

fn argument<T: DeserializeOwned>(params: &ExecuteCommandParams) -> Result<T> {
    let first = params.arguments.first().cloned().unwrap_or_default();
    serde_json::from_value(first)
        .map_err(|error| Error::invalid_params(format!("{}: {error}", params.command)))
}

async fn locate(session: &Session, params: &ExecuteCommandParams) -> Result<(At, Arc<Snapshot>, usize)> {
    let at: At = argument(params)?;
    let snapshot = session.snapshot(&at.uri).await?.ok_or_else(nothing_here)?;
    let offset = snapshot.text.offset(&at.uri, at.position).ok_or_else(nothing_here)?;
    Ok((at, snapshot, offset))
}

fn nothing_here() -> Error {
    failure("there is no known layout and no finding on this line")
}

/// The protocol's `RequestFailed`: the request was well formed, and the editor shows why it was not met.
pub(crate) fn failure(message: impl ToString) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.to_string().into(), data: None }
}
