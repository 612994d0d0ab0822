//! An HTTP/2 connection for tonic's client. tonic's own sends a call's headers and its body apart, through two more
//! tasks, and so wakes the daemon twice.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use h2::client::SendRequest;
use h2::{Reason, RecvStream, SendStream};
use http::{Request, Response};
use http_body::{Body, Frame};
use tokio::net::UnixStream;

/// How much the daemon may send of one stream that nobody reads. The connection has room for many that are stalled.
const STREAM_WINDOW: u32 = 1 << 20;
const CONNECTION_WINDOW: u32 = 1 << 30;

/// How much of a request is handed over without waiting for the daemon to take it.
const SEND_AHEAD: usize = 64 << 10;

/// It never reconnects by itself, since that may take starting a daemon.
#[derive(Clone, Debug)]
pub struct Channel(SendRequest<Bytes>);

impl Channel {
    pub async fn open(stream: UnixStream) -> Result<Channel, h2::Error> {
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
        let (sender, connection) = builder.enable_push(false).handshake(stream).await?;
        tokio::spawn(connection);
        Ok(Channel(sender))
    }
}

impl tower::Service<Request<tonic::body::Body>> for Channel {
    type Response = Response<Incoming>;
    type Error = h2::Error;
    type Future = BoxFuture<'static, Result<Self::Response, h2::Error>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), h2::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request<tonic::body::Body>) -> Self::Future {
        let (head, body) = request.into_parts();
        let sent = self.0.send_request(Request::from_parts(head, ()), false);
        Box::pin(async move {
            let (response, stream) = sent?;
            let mut sending = Box::pin(send(body, stream));
            if sending.as_mut().now_or_never().is_none() {
                tokio::spawn(sending);
            }
            Ok(response.await?.map(Incoming))
        })
    }
}

/// A failure here also fails the response, which is where the caller learns of it.
async fn send(mut body: tonic::body::Body, mut stream: SendStream<Bytes>) -> Option<()> {
    let mut ahead = 0;
    while let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await {
        let Some(data) = frame.ok().and_then(|frame| frame.into_data().ok()) else {
            stream.send_reset(Reason::CANCEL);
            return None;
        };
        ahead += data.len();
        stream.send_data(data, false).ok()?;
        if ahead > SEND_AHEAD {
            // There is room for one more byte only once all before it is on its way.
            stream.reserve_capacity(1);
            while stream.capacity() == 0 {
                poll_fn(|context| stream.poll_capacity(context)).await?.ok()?;
            }
            ahead = 0;
        }
    }
    stream.send_data(Bytes::new(), true).ok()
}

pub struct Incoming(RecvStream);

impl Body for Incoming {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        match ready!(self.0.poll_data(context)) {
            Some(data) => Poll::Ready(Some(data.map(|data| {
                self.0.flow_control().release_capacity(data.len()).ok();
                Frame::data(data)
            }))),
            None => self.0.poll_trailers(context).map(|trailers| Some(trailers.transpose()?.map(Frame::trailers))),
        }
    }
}
