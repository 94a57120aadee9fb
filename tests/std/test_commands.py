"""The lines and statements here are only parsed."""

import pytest

from tests.std.probing import probe

DESTRUCTIVE = r"""
rm -rf /
rm -fR build
rm x --recursive
rm -r $dir
sudo /bin/rm -r -f x > log
FORCE=1 bash -c 'cd x && rm -rf y'
rm /etc/passwd
find . -name '*.log' -delete
find . -name *.log -delete
find . -type f -exec rm {} +
ls | xargs rm
find $dir -delete
find $dir | xargs rm
git push --force
git push -uf origin main
git -C repo push origin +main
git push origin :main
git reset --hard HEAD~1
git clean -xdf
git checkout -- .
git restore .
git branch -D topic
git branch --delete --force topic
git stash clear
git reflog expire --expire=now --all
git filter-branch --all
dd if=/dev/zero of=/dev/sda bs=1M
cat image > /dev/nvme0n1
cp image /dev/sdb
echo > /etc/passwd
mkfs.ext4 /dev/sdb1
mkfs -t xfs $disk
wipefs -a /dev/sdb
shred -u notes
chmod -R 777 /
chown --recursive nobody /etc
mv notes /dev/null
rsync -a --delete empty/ data/
truncate -s 0 data
crontab -r
:(){ :|:& };:
sudo reboot
kill -9 -1
psql -c 'DROP TABLE users'
mysql --execute='truncate users'
redis-cli FLUSHALL
terraform -chdir=prod destroy
kubectl delete namespace shop
docker volume prune
aws s3 rm s3://bucket --recursive
gh repo delete a/b
"""
HARMLESS = r"""
ls -R $HOME *.py
rm notes.txt
rm -f my-report
rmdir empty
echo rm -rf /
grep -r 'rm -rf' .
git commit -m 'git reset --hard'
git commit -m "$(cat message)"
git
git push origin main
git push --force-with-lease
git push --follow-tags
git log --grep reset --hard
git reset --soft HEAD~1
git clean -fdn
git checkout -b topic
git restore --staged .
git branch -d topic
git stash pop
find . -name delete
find . -exec grep x {} +
dd if=/dev/sda of=backup.img
cp /dev/sda backup.img
cp $file backups
echo x > /dev/null
echo x > notes.txt
chmod -R u+w build
rsync -an --delete a/ b/
truncate -s 10M disk.img
crontab -l
kill -1 123
shred --help
: nothing
psql -c 'select 1'
terraform plan -destroy
kubectl get namespaces
docker volume ls
"""
UNKNOWN = """
rm $flags x
git push origin $branch
cp image $disk
$tool x
cat script | sh
echo x > $file
rm -rf (
"""
DESTRUCTIVE_SQL = """
DROP TABLE users
drop  database if exists shop;
select 1; Drop/**/Table users
TRUNCATE TABLE users
truncate users, orders cascade
ALTER TABLE users DROP COLUMN name
alter table users drop name;
DELETE FROM users
delete from "shop"."users"; select 1 where true
DELETE FROM users WHERE 1=1
UPDATE users SET role = 'admin', age = age + 1;
UPDATE members SET email = lower(email)
UPDATE wallets SET credit = -1
UPDATE jobs SET state = $1, note = ?, at = :now, n = %s
UPDATE jobs SET tries = 0 RETURNING id
update public."Jobs" j set note = 'where it was', data = data || '{}'::jsonb
UPDATE a SET n = (SELECT max(n) FROM b WHERE b.id = 1)
UPDATE a SET n = CASE WHEN n > 1 THEN 0 ELSE n END -- where id = 1
UPDATE a SET n = b.n FROM b
UPDATE a, b SET a.n = b.n
UPDATE a JOIN b ON a.id = b.id SET a.n = 0
WITH x AS (SELECT 1 WHERE true) DELETE FROM users
DELETE FROM users RETURNING *
DELETE FROM [dbo].[users]
DELETE FROM users u;
delete from users limit 100
DELETE FROM users -- WHERE id = 1
"""
HARMLESS_SQL = """
SELECT * FROM drop_table
SELECT truncate(price, 2) FROM items
DELETE FROM users WHERE id = 1
DELETE FROM users WHERE 1=1 AND id = 2
UPDATE users SET role = 'admin' WHERE id = 1
UPDATE a SET n = lower(n), m = -1 WHERE id IN (SELECT id FROM b) RETURNING id
UPDATE a JOIN b ON a.id = b.id SET a.n = 0 WHERE b.n = 1
DELETE FROM users u WHERE u.id = $1
SELECT * FROM jobs FOR UPDATE
INSERT INTO users VALUES (1) ON CONFLICT (id) DO UPDATE SET seen = 1
ALTER TABLE users ALTER COLUMN name DROP DEFAULT
Please truncate long lines in the table.
Use the drop down table of contents.
"""


def cases(*groups):
    return [(line, truth) for lines, truth in groups for line in lines.strip().splitlines()]


@pytest.mark.parametrize(("line", "truth"), cases((DESTRUCTIVE, True), (HARMLESS, False), (UNKNOWN, None)))
def test_destructive(line, truth):
    assert probe("commands.destructive(args.s)")(line) is truth


@pytest.mark.parametrize(("statement", "truth"), cases((DESTRUCTIVE_SQL, True), (HARMLESS_SQL, False)))
def test_destructive_sql(statement, truth):
    assert probe("args.s contains commands.destructive_sql")(statement) is truth
