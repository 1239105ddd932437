(* A keep-alive HTTP service on loopback, with a thread for each connection. It prints its port.
   Each request builds short-lived rows, and keeps some in a cache for a while. Nothing here
   handles EINTR, and any error ends the process, so harm from outside cannot go unseen.

   Usage: PROGRAM [ROWS_PER_REQUEST [KEPT_PER_REQUEST]] *)

let argument position default =
  if Array.length Sys.argv > position then int_of_string Sys.argv.(position) else default

let rows_per_request = argument 1 2000
let kept_per_request = argument 2 100

let[@inline never] rec build_rows count rows =
  if count = 0 then rows else build_rows (count - 1) ((count, count) :: rows) (* @rows *)

let[@inline never] rec build_session count entries =
  if count = 0 then entries else build_session (count - 1) (count :: entries) (* @session *)

let sessions = Array.make 4096 []
let requests = ref 0

let[@inline never] respond () =
  incr requests;
  sessions.(!requests mod Array.length sessions) <- build_session kept_per_request [];
  let sum = List.fold_left (fun sum (_, n) -> sum + n) 0 (build_rows rows_per_request []) in
  assert (sum = rows_per_request * (rows_per_request + 1) / 2);
  let body = Printf.sprintf "%d\n" sum in
  Printf.sprintf "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" (String.length body) body

let converse client =
  let buffer = Bytes.create 4096 in
  let rec loop held =
    let got = Unix.read client buffer held (Bytes.length buffer - held) in
    let held = held + got in
    if got > 0 && held >= 4 && Bytes.sub_string buffer (held - 4) 4 = "\r\n\r\n" then begin
      let response = respond () in
      ignore (Unix.write_substring client response 0 (String.length response));
      loop 0
    end
    else if got > 0 then loop held
  in
  (try loop 0 with Unix.Unix_error ((ECONNRESET | EPIPE), _, _) -> ());
  Unix.close client

let or_exit work argument =
  try work argument
  with error ->
    prerr_endline (Printexc.to_string error);
    exit 2

let listen () =
  Sys.set_signal Sys.sigpipe Signal_ignore;
  let socket = Unix.socket PF_INET SOCK_STREAM 0 in
  Unix.bind socket (ADDR_INET (Unix.inet_addr_loopback, 0));
  Unix.listen socket 128;
  (match Unix.getsockname socket with
  | ADDR_INET (_, port) -> Printf.printf "%d\n%!" port
  | ADDR_UNIX _ -> assert false);
  socket

let accept_forever =
  or_exit (fun socket ->
      while true do
        ignore (Thread.create (or_exit converse) (fst (Unix.accept socket)))
      done)
