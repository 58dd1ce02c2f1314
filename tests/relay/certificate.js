import { join } from 'node:path';
import { Computer } from '../support/computer.js';
import { which } from '../support/tools.js';

/** The paths of a self-signed RSA certificate for 127.0.0.1 and of its key, in PEM. */
export async function makeCertificate(t) {
  const computer = new Computer(t);
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(computer.home, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
  const leaf = ['-addext', 'basicConstraints=critical,CA:FALSE', '-out', cert, '-keyout', key];
  await computer.spawn(which('openssl'), [...request, ...leaf]).succeeded();
  return { cert, key };
}
