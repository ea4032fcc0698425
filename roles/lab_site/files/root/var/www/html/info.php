<?php
header('Content-Type: application/json');
echo json_encode([
    'php' => PHP_VERSION,
    'sapi' => PHP_SAPI,
    'user' => posix_getpwuid(posix_geteuid())['name'],
    'node' => gethostname(),
    'client' => $_SERVER['REMOTE_ADDR'],
    'https' => ($_SERVER['HTTPS'] ?? '') === 'on',
    'protocol' => $_SERVER['SERVER_PROTOCOL'],
]), "\n";
