<?php
// There are no accounts: any posted form is welcomed, and gets a session cookie.
$posted = $_SERVER['REQUEST_METHOD'] === 'POST';
$user = is_string($_POST['user'] ?? null) ? $_POST['user'] : 'guest';
if ($posted) {
    setcookie('session', bin2hex(random_bytes(16)), ['httponly' => true, 'samesite' => 'Lax']);
}
?>
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Sign in</title>
<?php if ($posted): ?>
<p>Welcome, <?= htmlspecialchars($user) ?>.</p>
<?php else: ?>
<form method="post" action="/login">
  <label>User <input name="user"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Sign in</button>
</form>
<?php endif ?>
</html>
