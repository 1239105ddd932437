(* Usage: phase_times FOLDER PID
   Prints the seconds in each phase, from the runtime events that a finished program left behind. *)

let phase_of : Runtime_events.runtime_phase -> string option = function
  | EV_MINOR | EV_MINOR_FINALIZED | EV_MINOR_FINALIZERS_ADMIN | EV_MINOR_CLEAR -> Some "minor"
  | EV_MAJOR_MARK | EV_MAJOR_MARK_ROOTS | EV_MAJOR_EPHE_MARK -> Some "mark"
  | EV_MAJOR_SWEEP -> Some "sweep"
  | EV_COMPACT -> Some "compact"
  | _ -> None

let () =
  let totals = Hashtbl.create 4 in
  let add sign _domain time phase =
    phase_of phase |> Option.iter (fun name ->
        let before = Option.value (Hashtbl.find_opt totals name) ~default:0 in
        let ns = Int64.to_int (Runtime_events.Timestamp.to_int64 time) in
        Hashtbl.replace totals name (before + (sign * ns)))
  in
  let callbacks =
    Runtime_events.Callbacks.create ~runtime_begin:(add (-1)) ~runtime_end:(add 1)
      ~lost_events:(fun _ _ -> failwith "events were lost") ()
  in
  let cursor = Runtime_events.create_cursor (Some (Sys.argv.(1), int_of_string Sys.argv.(2))) in
  ignore (Runtime_events.read_poll cursor callbacks None);
  Hashtbl.iter (fun name ns -> Printf.printf "%s %f\n" name (float ns /. 1e9)) totals
