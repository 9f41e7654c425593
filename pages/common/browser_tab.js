// Tells a new session which key this tab held, then stores the key that the session gives it.
export default function ({ data, setStateValue }) {
  if (data.known) sessionStorage.setItem("cellparts", data.key);
  else setStateValue("held", sessionStorage.getItem("cellparts") ?? "");
}
