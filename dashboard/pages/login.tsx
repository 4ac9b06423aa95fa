// The login form, which takes the link or token that `proctor serve` printed.
import { logIn, tokenIn } from "../data/session.ts";

const LOGIN_ERRORS = {
  out: null,
  refused: "That token is not the server's. It may have been replaced.",
  unreachable: "proctor serve did not take the login. Is it still running at this address?",
};

export function LoginPage({ state }: { state: keyof typeof LOGIN_ERRORS }) {
  function enter(form: FormData) {
    const given = String(form.get("token")).trim();
    void logIn(tokenIn(given) ?? given);
  }
  return (
    <main className="login">
      <form className="panel" action={enter}>
        <h1>Log in to proctor</h1>
        <p>
          Open the link that <code>proctor serve</code> printed when it started, or paste it here.
        </p>
        {LOGIN_ERRORS[state] && (
          <p className="callout failed" role="alert">
            {LOGIN_ERRORS[state]}
          </p>
        )}
        <input
          name="token"
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          autoComplete="off"
          required
        />
        <button type="submit" className="primary">
          Log in
        </button>
      </form>
    </main>
  );
}
