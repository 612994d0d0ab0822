//! The MCP server: who the client is, and what it is told.

use std::time::Duration;

use decide::{Client, message, v1};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Mutex;

use crate::arguments::Arguments;
use crate::project::Project;
use crate::schema::{self, Tool};
use crate::tools;

pub struct Server {
    client: Client,
    project: Project,
    /// Calls take effect in the order that they were sent, so that a read sees the write before it.
    /// It holds the session that the agent started, if any.
    turn: Mutex<Option<v1::Caller>>,
}

impl Server {
    pub fn new(client: Client, project: Project) -> Server {
        Server { client, project, turn: Mutex::default() }
    }

    /// Ends the session that the agent started, since nothing else would say that it has gone.
    pub async fn leave(&self) {
        if let Some(caller) = self.turn.lock().await.take() {
            let client = Client::new(self.client.home().clone()).with_daemon(None).with_timeout(Duration::from_secs(1));
            client.call(message!(v1::EndSessionRequest { caller: Some(caller) })).await.ok();
        }
    }

    async fn run(
        &self,
        tool: Tool,
        mut arguments: Arguments,
        context: &RequestContext<RoleServer>,
    ) -> anyhow::Result<String> {
        let mut own = self.turn.lock().await;
        let named = arguments.text("project")?.unwrap_or_default();
        let folder = if named.starts_with('/') { named.into() } else { self.project.folder(context).await.join(named) };
        let mut caller = decide::caller(folder)?;
        caller.agent = caller.agent.or_else(|| Some(agent_name(&context.client_info()?.name).into()));
        // Codex names its session in each call.
        let named = || Some(context.meta.get("sessionId")?.as_str()?.to_owned());
        caller.session = own.as_ref().and_then(|own| own.session.clone()).or(caller.session).or_else(named);
        caller.set_render(v1::Render::Agent);
        let text = tools::call(tool, &self.client, caller, &mut arguments, &mut own).await?;
        Ok(text + &arguments.unused())
    }
}

/// The client's own name, except that those which also have hooks go by the same name there and here.
fn agent_name(client: &str) -> &str {
    match client {
        "codex-mcp-client" => "codex",
        "gemini-cli-mcp-client" => "gemini",
        "copilot-cli" | "Visual Studio Code" => "copilot",
        "cursor-vscode" => "cursor",
        other => other,
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("decide", env!("CARGO_PKG_VERSION")))
            .with_instructions(schema::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(Tool::ALL.iter().map(|tool| tool.describe()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(&tool) = Tool::ALL.iter().find(|tool| tool.name() == call.name) else {
            let names: Vec<&str> = Tool::ALL.iter().map(|tool| tool.name()).collect();
            return Err(ErrorData::invalid_params(
                format!("there is no tool {:.80?}; use {}", call.name, names.join(", ")),
                None,
            ));
        };
        // Text alone: given structured content too, clients differ in which half they show.
        let result = match self.run(tool, Arguments::new(call.arguments), &context).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => {
                let hint = error.downcast_ref().and_then(decide::Error::hint).map(|hint| format!("\nhint: {hint}"));
                CallToolResult::error(vec![ContentBlock::text(format!("error: {error}{}", hint.unwrap_or_default()))])
            }
        };
        Ok(result.into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        self.project.roots_changed();
    }
}
